-- Says who holds a lock.
--
-- KEYS  lock
-- ->    nothing                      free
--       holder, fingerprint, expiry  held; force.lua takes the last two

-- include "holder.lua"

local holder, fingerprint, expiry = identify(KEYS[1])
return holder and { shown(holder), fingerprint, expiry } or {}
