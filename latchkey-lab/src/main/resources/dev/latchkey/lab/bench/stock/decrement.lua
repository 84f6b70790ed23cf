-- Takes one unit if there is one, and records nothing.
--
-- KEYS  the number of units left
-- ->    1 if a unit was taken, else 0

if tonumber(redis.call('GET', KEYS[1])) < 1 then
  return 0
end
redis.call('DECR', KEYS[1])
return 1
