-- Says who holds a lock.
--
-- KEYS  lock
-- ->    nothing                                         free
--       holder, fingerprint, expiry, ms left or -1      held; force-unlock.lua takes the middle two

-- include "lock-key.lua"
-- include "identify-holder.lua"

local holder, fingerprint, expiry = identify(KEYS[1])
return holder and { shown(holder), fingerprint, expiry, redis.call('PTTL', KEYS[1]) } or {}
