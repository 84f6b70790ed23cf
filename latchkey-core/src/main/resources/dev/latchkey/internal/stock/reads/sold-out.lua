-- Counts and lists the SKUs that have no unit available. Every change keeps their index up to date, except one by release
-- 0.1.0. So this first checks the SKUs of the events since the last read, or all SKUs if that is less work. Where the index is
-- missing, as in a sale of format 1 or after a recovery, the check of all SKUs builds it.
--
-- KEYS  see sale.lua
-- ARGV  the SKU to start from, how many to list, the goal or ""; see catching-up.lua
-- ->    NO_SALE, or AGAIN, or SUSPENDED if keys are missing or a recovery has begun
--       OK, 0, the goal   the check is not finished: call again
--       OK, 1, how many there are, the next SKU or "", and for each: SKU, level

-- include "sweep-and-read.lua"
-- include "../calls/event-ranges.lua"
-- include "catching-up.lua"

local from, count = ARGV[1], tonumber(ARGV[2])

-- Checking a SKU costs about as much as following this many events, most of which are in packs.
local EVENTS_PER_SKU = 4

local HAS_CONTENTS = { bought = true, cancelled = true, expired = true, refunded = true }

-- "checked" is the number and the id of the last event that the index allows for. While all SKUs are being checked,
-- "indexing" is the one that this has reached, and "checking" is what "checked" will be afterwards.
local size, checked, reached, checking = unpack(redis.call('HMGET', META, 'sold_out', 'checked', 'indexing', 'checking'))
reached = checking and reached

local function last_checked()
  local number, id = string.match(checked or '0 ' .. START, '^(%d+) (.+)$')
  return tonumber(number), id
end

-- Puts each SKU that this call has read into the index, or takes it out.
local function check_levels()
  local skus = {}
  for sku, level in pairs(levels) do
    skus[#skus + 1] = level and sku or nil
  end
  write_sold_out(skus)
end

local function check_next_skus()
  local skus = redis.call('ZRANGEBYLEX', SKUS, reached and '(' .. reached or '-', '+', 'LIMIT', 0, STEP)
  for _, sku in ipairs(skus) do
    level_of(sku)
  end
  check_levels()
  checking = reached and checking or digits(sequence) .. ' ' .. last_event_id()
  if #skus == STEP then
    redis.call('HSET', META, 'indexing', skus[#skus], 'checking', checking)
  else
    size, checked = true, checking
    redis.call('HDEL', META, 'indexing', 'checking')
    redis.call('HSET', META, 'sold_out', redis.call('ZCARD', SOLD_OUT), 'checked', checked)
  end
end

-- Reads the levels that an entry of release 0.1.0 could have changed, and returns how many. That release writes no packs.
local function read_levels_of(entry)
  local _, kind, _, subject, _, data = unpack(entry[2])
  if kind == 'loaded' or kind == 'adjusted' then
    level_of(kind == 'loaded' and subject or split(data, SEP)[1])
    return 1
  elseif kind == 'reserved' or HAS_CONTENTS[kind] then
    local _, lines = parse(kind == 'reserved' and string.match(data, '^%d+\255(.*)$') or data)
    return lines.read or #lines
  end
  return 0
end

local function check_next_events(number, id)
  local lines = 0
  for _, slice in ipairs((read_slices('(' .. id, '+', STEP * PACK_SIZE))) do
    number, id = number + slice.to - slice.from + 1, id_in(slice, slice.to)
    lines = lines + read_levels_of(slice.entry)
    if lines >= STEP then
      break
    end
  end
  check_levels()
  checked = digits(number) .. ' ' .. id
  redis.call('HSET', META, 'checked', checked)
end

local function is_current(goal)
  return size and has_reached(select(2, last_checked()), goal)
end

local function take_step()
  write_even_if_full()
  local number, id = last_checked()
  if not size and not reached then
    redis.call('UNLINK', SOLD_OUT)
    redis.call('HDEL', META, 'sold_out')
  end
  if not size or reached or has_missed_events(id) or sequence - number > EVENTS_PER_SKU * redis.call('HLEN', LEVELS) then
    check_next_skus()
  else
    check_next_events(number, id)
  end
end

if sale_exists and (missing or recovery) then
  return { SUSPENDED, suspension }
elseif size and tonumber(size) ~= redis.call('ZCARD', SOLD_OUT) then
  size, reached = false, false -- The index was lost.
end
return after_sweep(function(reply, backlog)
  if backlog then
    return AGAIN
  end
  local goal = goal_of(ARGV[3])
  if not is_current(goal) then
    take_step()
  end
  if not is_current(goal) then
    return append(reply, 0, goal)
  end
  local skus = redis.call('ZRANGEBYLEX', SOLD_OUT, '[' .. from, '+', 'LIMIT', 0, count + 1)
  append(reply, 1, redis.call('ZCARD', SOLD_OUT), skus[count + 1] or '')
  for i = 1, math.min(count, #skus) do
    append(reply, skus[i], redis.call('HGET', LEVELS, skus[i]))
  end
end)
