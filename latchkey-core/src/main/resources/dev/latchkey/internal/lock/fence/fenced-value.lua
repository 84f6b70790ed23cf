-- Reads or writes a string, unless a higher token has been seen.
--
-- KEYS  value, fence (a hash: "token", the highest seen; "write", its latest write's number)
-- ARGV  token                          to read
--       token, write number, value     to write
-- ->    0, highest token               refused
--       1, value                       read
--       1                              read, and there is no value; or written
--
-- A read records its token too. Otherwise an older holder's write could land between the newer
-- holder's read and its write.

local key, fence = KEYS[1], KEYS[2]
local token, write, new_value = ARGV[1], ARGV[2], ARGV[3]

local seen = redis.call('HMGET', fence, 'token', 'write')
local highest, last_write = seen[1] or '0', seen[2]
if tonumber(token) < tonumber(highest) then
  return { 0, highest }
end
if token ~= highest then
  last_write = '0'
end

if not write then
  local value = redis.call('GET', key)
  redis.call('HSET', fence, 'token', token, 'write', last_write)
  return { 1, value or nil }
end

local kind = redis.call('TYPE', key).ok
if kind ~= 'string' and kind ~= 'none' then
  return redis.error_reply('NOTSTRING The key holds a ' .. kind .. ', which a write would destroy. Choose another key.')
end
local is_newest = tonumber(write) > tonumber(last_write)
redis.call('HSET', fence, 'token', token, 'write', is_newest and write or last_write)
if is_newest then
  redis.call('SET', key, new_value)
end
return { 1 }
