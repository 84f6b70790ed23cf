-- Says who holds a lock.
--
-- KEYS  lock
-- ->    nothing                      free
--       holder, fingerprint, expiry  held; force-unlock.lua takes the last two

-- include "lock-key.lua"

local holder, fingerprint, expiry = identify(KEYS[1])
return holder and { shown(holder), fingerprint, expiry } or {}
