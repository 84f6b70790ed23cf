-- Shows the events whose handler has failed. It writes nothing.
--
-- KEYS  see sale.lua
-- ARGV  nothing                  -> OK, and for each group that has any: its name, how many
--       group, from, how many    -> OK, where to go on or "", and for each entry: ms of the next try, its count of
--                                   deliveries, and its slice
-- ->    NO_SALE
-- include "../calls/sale.lua"
-- include "../calls/event-ranges.lua"
-- include "groups.lua"
-- include "retries.lua"
local group, from, most = ARGV[1], ARGV[2], tonumber(ARGV[3])

if not sale_exists then
  return { NO_SALE }
elseif not group then
  local reply = { OK }
  for name in pairs(group_positions()) do
    local _, failing = owners_and_failing(name)
    if failing > 0 then
      append(reply, name, failing)
    end
  end
  return reply
end

local reply, bytes_read, events_read = { OK, '' }, 0, 0
local entries = group_positions()[group] and redis.call('XPENDING', EVENTS, group, from, '+', most) or {}
for i, pending in ipairs(entries) do
  local id, owner = pending[1], role_of(pending[2])
  local entry = (owner == FAILED or owner == RETRYING) and redis.call('XRANGE', EVENTS, id, id)[1]
  if entry then
    append(reply, now_millis() + (owner == FAILED and millis_to_retry(pending) or 0), pending[4])
    append_slice(reply, whole(entry))
    bytes_read, events_read = bytes_read + #entry[2][6], events_read + size_of(entry)
  end
  if i == most or events_read >= most or bytes_read >= MAX_READ_BYTES then
    reply[2] = '(' .. id
    break
  end
end
return reply
