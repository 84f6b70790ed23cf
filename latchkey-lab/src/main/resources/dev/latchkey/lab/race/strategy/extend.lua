-- Gives a lock a new time to live only if the caller still owns it.
-- Keys: the lock. Arguments: the caller's id, the time to live in seconds.
-- Returns 1 if it was extended, 0 if it had expired or is another's.
local lock, id, seconds = KEYS[1], ARGV[1], ARGV[2]

if redis.call('GET', lock) == id then
  return redis.call('EXPIRE', lock, seconds)
end
return 0
