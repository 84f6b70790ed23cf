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

-- Returns the number of a slice's orders, and adds their ids to the list while that has room. In a rush on one SKU, a pack
-- has one heading, and can be counted without being unpacked.
local function count_orders(slice, ids)
  local kind, data = slice.entry[2][2], slice.entry[2][6]
  if kind == PACK and #ids == most_ids and not string.find(data, PART .. RUN, 1, true) then
    return PLACES_ORDER[string.match(data, '^\251([^\251]*)')] and slice.to - slice.from + 1 or 0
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

local goal = goal_of(ARGV[2])
if not has_reached(position, goal) then
  take_step()
end
if not has_reached(position, goal) then
  return { OK, 0, goal }
end
return { OK, 1, accepted, tonumber(complete), unpack(newest) }
