-- Leaves a key for KeyScan to find, for longer than a walk takes.
--
-- KEYS  the landmark
-- ->    nothing

redis.call('DEL', KEYS[1]) -- Lets the write through at maxmemory.
redis.call('SET', KEYS[1], '', 'PX', '600000')
return {}
