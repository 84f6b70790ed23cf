-- Says who holds a lock.
--
-- KEYS  lock
-- ->    nothing               free
--       holder, fingerprint   held; force.lua takes the fingerprint

-- include "holder.lua"

local holder, fingerprint = identify(KEYS[1])
return holder and { shown(holder), fingerprint } or {}
