-- Removes a lock from the holder that inspect.lua saw, and from no later one.
--
-- KEYS  lock, queue, deadlines
-- ARGV  fingerprint, and optionally the registry's key of registry.lua
-- ->    1 if removed, 0 if that holder has gone

-- include "holder.lua"
-- include "queue.lua"
-- include "registry.lua"

local lock, queue, deadlines = KEYS[1], KEYS[2], KEYS[3]
local seen, registry = ARGV[1], ARGV[2] or ''

local holder, fingerprint = identify(lock)
if fingerprint ~= seen then
  return { 0 }
end
remove_key(lock)
if string.find(holder, '^latchkey:') then
  -- Both keep it from putting the key back after a restart or a failover, which can lose the tombstone.
  bury(deadlines, holder)
  tell_client(holder, 'forced ' .. lock)
end
wake_first(lock, queue, deadlines)
tell_registry(registry, lock)
return { 1 }
