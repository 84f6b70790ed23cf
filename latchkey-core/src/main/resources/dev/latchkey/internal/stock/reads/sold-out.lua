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

local HAS_CONTENTS = { bought = true, cancelled = true, expired = true, refunded = true }

-- "checked" is the position of the last event that the index allows for. While all SKUs are being checked, "indexing" is
-- the one that this has reached, and "checking" is what "checked" will be afterwards.
local size, checked, reached, checking = unpack(redis.call('HMGET', META, 'sold_out', 'checked', 'indexing', 'checking'))
reached = checking and reached

-- A position is an event's number and id, and "r" if the sale had a retention then.
local function position_of(number, id)
  return digits(number) .. ' ' .. id .. (retention and ' r' or '')
end

-- Release 0.1.0 cannot share a sale that has a retention, so the events that were written and removed under one need no check.
local function last_checked()
  local number, id, had_retention = string.match(checked or '0 ' .. START, '^(%d+) (%S+) ?(r?)$')
  if had_retention == 'r' and has_missed_events(id) then
    return trimmed + 1, anchor
  end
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
  checking = reached and checking or position_of(sequence, last_event_id())
  if #skus == STEP then
    redis.call('HSET', META, 'indexing', skus[#skus], 'checking', checking)
  else
    checked = checking
    redis.call('HDEL', META, 'indexing', 'checking')
    redis.call('HSET', META, 'checked', checked)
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

-- Returns the number of the last event that it has checked.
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
  checked = position_of(number, id)
  redis.call('HSET', META, 'checked', checked)
  return number
end

local function is_current(goal)
  return size and has_reached(select(2, last_checked()), goal)
end

-- The size is kept from the start, so that the loss of a half-built index shows too.
local function empty_index()
  size, checked, reached = 0, false, false
  redis.call('UNLINK', SOLD_OUT)
  redis.call('HDEL', META, 'checked')
  redis.call('HSET', META, 'sold_out', size)
end

local function take_step(goal)
  write_even_if_full()
  local number, id = last_checked()
  if not size then
    empty_index()
  elseif not reached and not has_missed_events(id) then
    -- A step takes from two events to thousands, so the pace of this one decides which way is quicker.
    local new_number = check_next_events(number, id)
    if is_current(goal) or (sequence - new_number) * STEP < (new_number - number) * redis.call('HLEN', LEVELS) then
      return
    end
  end
  check_next_skus()
end

if sale_exists and (missing or recovery) then
  return { SUSPENDED, suspension }
elseif size and tonumber(size) ~= redis.call('ZCARD', SOLD_OUT) then
  size = false -- The index was lost.
end
return after_sweep(function(reply, backlog)
  if backlog then
    return AGAIN
  end
  local goal, to_pass = goal_of(ARGV[3])
  if not is_current(goal) then
    take_step(goal)
  end
  if not is_current(goal) then
    return append(reply, 0, to_pass)
  end
  local skus = redis.call('ZRANGEBYLEX', SOLD_OUT, '[' .. from, '+', 'LIMIT', 0, count + 1)
  append(reply, 1, redis.call('ZCARD', SOLD_OUT), skus[count + 1] or '')
  for i = 1, math.min(count, #skus) do
    append(reply, skus[i], redis.call('HGET', LEVELS, skus[i]))
  end
end)
