-- Counts the orders that a sale has accepted, and keeps the newest ids. It follows the events, so orders pay nothing for it,
-- and those of release 0.1.0 count too. A cancel that bars an unknown id makes a record, but no order.
--
-- KEYS  see sale.lua
-- ARGV  how many ids to keep, the goal or ""; see catching-up.lua
-- ->    NO_SALE, or SUSPENDED if keys are missing or a recovery has begun
--       OK, 0, the goal   call again
--       OK, 1, the count, whether it is of all the sale's orders (1 or 0), and the ids, newest first

-- include "sweep-and-read.lua"
-- include "../calls/event-ranges.lua"
-- include "../calls/unpack-events.lua"
-- include "catching-up.lua"

local most_ids = tonumber(ARGV[1])

local EVENTS_PER_STEP = 5 * STEP
local PLACES_ORDER = { bought = true, reserved = true, restored = true }

if not sale_exists then
  return { NO_SALE }
elseif missing or recovery then
  return { SUSPENDED, suspension }
end

-- "tally" joins the position, the count, whether it is complete, and the ids.
local stored = split(redis.call('HGET', META, 'tally') or table.concat({ START, '0', '1' }, SEP), SEP)
local position, accepted, complete, newest = stored[1], tonumber(stored[2]), stored[3], { unpack(stored, 4) }

-- Reads only the headings, which is several times quicker than unpacking the events.
local function count_in_pack(slice)
  local data, at, count, places_order, find = slice.entry[2][6], 1, 0, false, string.find
  for serial = slice.first, slice.to do
    if string.sub(data, at, at) == RUN then
      places_order, at = PLACES_ORDER[string.match(data, '^[^\251]*', at + 1)], find(data, PART, at, true) + 1
    end
    count = count + (places_order and serial >= slice.from and 1 or 0)
    at = (find(data, PART, find(data, PART, at, true) + 1, true) or #data) + 1
  end
  return count
end

-- Returns the number of a slice's orders, and adds their ids to the list while that has room.
local function count_orders(slice, ids)
  if slice.entry[2][2] == PACK and #ids == most_ids then
    return count_in_pack(slice)
  end
  local events, count = events_of(slice), 0
  for i = #events, 1, -1 do
    if PLACES_ORDER[events[i][2]] then
      count, ids[#ids + 1] = count + 1, #ids < most_ids and events[i][3] or nil
    end
  end
  return count
end

local function take_step()
  if has_missed_events(position) then
    position, complete = anchor, '0'
  end
  local slices, ids = read_slices('(' .. position, '+', EVENTS_PER_STEP), {}
  for i = #slices, 1, -1 do
    accepted = accepted + count_orders(slices[i], ids)
  end
  append(ids, unpack(newest, 1, math.min(#newest, most_ids - #ids)))
  position, newest = #slices > 0 and id_in(slices[#slices], slices[#slices].to) or position, ids
  write_even_if_full()
  redis.call('HSET', META, 'tally', table.concat({ position, digits(accepted), complete, unpack(newest) }, SEP))
end

local goal, to_pass = goal_of(ARGV[2])
if not has_reached(position, goal) then
  take_step()
end
if not has_reached(position, goal) then
  return { OK, 0, to_pass }
end
return { OK, 1, accepted, tonumber(complete), unpack(newest) }
