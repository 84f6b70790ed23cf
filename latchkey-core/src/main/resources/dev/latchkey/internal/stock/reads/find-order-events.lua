-- One step of the search for an order's events, newest first. It unpacks nothing: a pack that has the id anywhere among its
-- parts is returned whole, and OrderSearch.java picks the order's events out.
--
-- KEYS  see sale.lua
-- ARGV  order id, from, down to (both as for XREVRANGE). The first step is the one from "+"
-- ->    NO_SALE, or SUSPENDED, or OK and nothing more if this is the first step and there is no such order. Otherwise OK and
--         in the first step: the id, the record, the deadline or "", whether a late cancel may have an event (1 or 0)
--         the anchor or "", where to go on or "", and the slices

-- include "sweep-and-read.lua"
-- include "../calls/event-ranges.lua"

local id, high, low = ARGV[1], ARGV[2], ARGV[3]

-- These keep a step to a millisecond or two. Entries are read a few at a time once they have turned out to be large.
local MAX_ENTRIES, MAX_BYTES, SMALL_AT_ONCE = 3 * STEP, 4 * MAX_READ_BYTES, 32

if not sale_exists then
  return { NO_SALE }
elseif recovery then
  return { SUSPENDED, suspension }
end

local reply = { OK }
if high == '+' then
  append_order(reply, id)
  commit()
  if #reply == 1 then
    return reply
  end
  append(reply, redis.call('HEXISTS', NOTES, 'x' .. id) * redis.call('HEXISTS', META, 'revives'))
end
append(reply, sequence > 0 and anchor or '', '')

local place_of_next, in_pack, count, bytes, at_once = #reply, PART .. id .. PART, 0, 0, READ_AT_ONCE
repeat
  local entries = redis.call('XREVRANGE', EVENTS, high, low, 'COUNT', at_once)
  for i = 1, #entries do
    local fields = entries[i][2]
    local kind, data = fields[2], fields[6]
    bytes = bytes + #data
    -- The end of a suspension moves the deadline of every hold, and names none.
    if kind == PACK and string.find(data, in_pack, 1, true) or kind ~= PACK and fields[4] == id or kind == 'extended' then
      append_slice(reply, whole(entries[i]))
    end
  end
  if #entries < at_once then
    return reply
  end
  count, high = count + at_once, '(' .. entries[at_once][1]
  at_once = bytes / count * SMALL_AT_ONCE < MAX_READ_BYTES and SMALL_AT_ONCE or READ_AT_ONCE
until count >= MAX_ENTRIES or bytes >= MAX_BYTES
reply[place_of_next] = high
return reply
