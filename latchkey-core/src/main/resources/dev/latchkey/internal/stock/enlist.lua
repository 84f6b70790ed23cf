-- Changes the set of names for a creation or a purge, so that a purge never takes a new sale off it.
-- A purge marks the name, checks that no sale has it, and removes it if the mark is still there. A creation
-- clears the mark. So a removal that comes late, or is all that is left of a purge that was cut, does nothing.
--
-- KEYS  as for names.lua, and then a hash of the marks by name
-- ARGV  as for names.lua, and then the mark or "". The verb is "add", "remove" or "mark"
-- ->    as for names.lua; for "mark", the mark, or "" if the name is not in the set
-- include "/dev/latchkey/internal/redis/clock.lua"
local MARKS, mark = table.remove(KEYS), table.remove(ARGV)
local present_mark = redis.call('HGET', MARKS, ARGV[2])

if ARGV[1] == 'mark' then
  if redis.call('SISMEMBER', KEYS[1], ARGV[2]) == 0 then
    return { '' }
  end
  local made = present_mark or digits(now_micros())
  redis.call('HDEL', MARKS, ARGV[2]) -- At maxmemory, only a script that has begun to write may add data.
  redis.call('HSET', MARKS, ARGV[2], made)
  return { made }
elseif ARGV[1] == 'remove' and mark ~= present_mark then
  return { 1 }
elseif present_mark then
  redis.call('HDEL', MARKS, ARGV[2])
end

-- include "names.lua"
