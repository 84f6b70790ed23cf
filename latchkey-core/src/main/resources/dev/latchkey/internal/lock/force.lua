-- Removes a lock from the holder that inspect.lua saw, and from no later one.
--
-- KEYS  lock, queue, deadlines
-- ARGV  fingerprint, expiry or -1 for any, and optionally the registry's key of registry.lua
-- ->    1 if removed, 0 if that holder has gone, 2 if another program has written its key again

-- include "holder.lua"
-- include "queue.lua"
-- include "registry.lua"

local lock, queue, deadlines = KEYS[1], KEYS[2], KEYS[3]
local seen, seen_expiry, registry = ARGV[1], tonumber(ARGV[2]), ARGV[3] or ''

-- An expiry is worked out from two readings of the clock. This must stay below Grant.SETTLE_NANOS.
local SLACK_MILLIS = 5

local holder, fingerprint, expiry = identify(lock)
if fingerprint ~= seen then
  return { 0 }
elseif seen_expiry >= 0 and math.abs(expiry - seen_expiry) > SLACK_MILLIS then
  return { 2 }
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
