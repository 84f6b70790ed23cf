-- Deletes a lock only if the caller still owns it.
-- Keys: the lock. Arguments: the caller's id.
-- Returns 1 if it was deleted, 0 if it had expired or is another's.
local lock, id = KEYS[1], ARGV[1]

if redis.call('GET', lock) == id then
  return redis.call('DEL', lock)
end
return 0
