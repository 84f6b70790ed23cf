-- Reads orders in the order of the events that made them, so the listing needs no index. Only those whose first event the
-- retention has removed are in one, LINGERING.
-- It expires only the holds that it lists. A sweep would add events as fast as the listing reads them.
--
-- KEYS  see sale.lua
-- ARGV  where to start, how many orders at most, how many events to look at, backwards (1 or 0)
-- ->    NO_SALE, or OK, where to go on or "", and for each order: id, record, deadline or ""
--       A place is an event's id, or "0-" and a score in LINGERING.

-- include "sweep-and-read.lua"
-- include "../calls/event-ranges.lua"
-- include "../calls/unpack-events.lua"
-- include "../retention/lingering.lua"

local from, wanted, step, backwards = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]), ARGV[4] == '1'

local MAKES_ORDER = { bought = true, reserved = true, restored = true, ['cancelled-early'] = true }

local bytes_read = 0

-- These two return a place and an id for each order, and the place after them.
local function made_by_events()
  local slices, next_id
  slices, next_id, bytes_read = read_slices(not backwards and from or anchor and '(' .. anchor or '-',
    backwards and from or '+', step, backwards)
  local orders = {}
  for _, slice in ipairs(slices) do
    local events = events_of(slice)
    for i = 1, #events do
      local event = events[backwards and #events + 1 - i or i]
      if MAKES_ORDER[event[2]] then
        append(orders, event[1], event[3])
      end
    end
  end
  return orders, next_id == '' and backwards and anchor or next_id
end

local function lingering()
  local members = redis.call(backwards and 'ZREVRANGEBYSCORE' or 'ZRANGEBYSCORE', LINGERING,
    string.match(from, '^0%-(.*)$') or digits(score_of(from)), backwards and '-inf' or '+inf',
    'WITHSCORES', 'LIMIT', 0, wanted + 1)
  local orders = {}
  for i = 1, #members, 2 do
    append(orders, '0-' .. digits(members[i + 1]), members[i])
  end
  local after = not backwards and read_slices('(' .. anchor, '+', 1)[1]
  return orders, after and id_in(after, after.from) or ''
end

if not sale_exists then
  return { NO_SALE }
end
local is_trimmed = anchor and from ~= '+' and later_event(from, anchor) == anchor
local orders, next_place = (is_trimmed and lingering or made_by_events)()
local reply, expired_lines = { OK, next_place }, 0
for i = 1, #orders, 2 do
  if wanted == 0 or expired_lines >= SWEEP_LINES or (i > 1 and bytes_read >= 2 * MAX_READ_BYTES) then
    reply[2] = orders[i]
    break
  end
  wanted, expired_lines = wanted - 1, expired_lines + append_order(reply, orders[i + 1])
  bytes_read = bytes_read + #(records[orders[i + 1]] or '')
end
commit()
return reply
