-- Looks at a lock in one step, since it may change hands at any moment.
--
-- KEYS  lock
-- ->    "<ms until it expires, or -1> <owner>", or nil if it is free

local lock = KEYS[1]

-- Redisson's lock is a hash with a field for its owner.
local owner = redis.call('TYPE', lock).ok == 'hash' and redis.call('HKEYS', lock)[1] or redis.call('GET', lock)
return owner and string.format('%d ', redis.call('PTTL', lock)) .. owner
