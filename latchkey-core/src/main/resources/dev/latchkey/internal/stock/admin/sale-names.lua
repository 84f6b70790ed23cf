-- Keeps the set of sales' names, so that a purge never takes a new sale off it.
-- A purge marks the name, checks that no sale has it, and removes it only if the mark is still there. A creation
-- clears the mark. So a removal that arrives after a new sale was created does nothing.
--
-- KEYS  the set, and a hash of the marks by name. Without the hash, "add" leaves a mark as it is
-- ARGV  "list"                                 -> the names
--       "count"                                -> their number
--       "add", name, the most names            -> 1, or 0 if the set is full
--       "mark", name                           -> the mark, or "" if the name is not in the set
--       "remove", name, the most names, mark   -> 1
-- include "/dev/latchkey/internal/redis/clock.lua"
local NAMES, MARKS = KEYS[1], KEYS[2]
local verb, name, most, mark = ARGV[1], ARGV[2], tonumber(ARGV[3]), ARGV[4]

if verb == 'list' then
  return redis.call('SMEMBERS', NAMES)
elseif verb == 'count' then
  return { redis.call('SCARD', NAMES) }
end

local present_mark = MARKS and redis.call('HGET', MARKS, name)
local is_listed = redis.call('SISMEMBER', NAMES, name) == 1
if verb == 'mark' then
  if not is_listed then
    return { '' }
  end
  local made = present_mark or digits(now_micros())
  redis.call('HDEL', MARKS, name) -- At maxmemory, only a script that has begun to write may add data.
  redis.call('HSET', MARKS, name, made)
  return { made }
elseif verb == 'remove' and mark ~= present_mark then
  return { 1 }
elseif present_mark then
  redis.call('HDEL', MARKS, name)
end

if verb == 'remove' then
  redis.call('SREM', NAMES, name)
elseif not is_listed then
  if redis.call('SCARD', NAMES) >= most then
    return { 0 }
  end
  redis.call('SADD', NAMES, name)
end
return { 1 }
