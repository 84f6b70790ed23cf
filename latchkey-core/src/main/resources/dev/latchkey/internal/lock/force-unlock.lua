-- Removes a lock from the holder that read-holder.lua saw, and from no later one.
--
-- KEYS  lock, queue, deadlines
-- ARGV  fingerprint, expiry or -1 for any, and optionally the registry's key of wake-registry.lua
-- ->    REMOVED
--       GONE           that holder no longer has the lock
--       WRITTEN_AGAIN  another program has renewed its key, or taken it again with the same content
--
-- ForceUnlockCall defines the results, SLACK_MILLIS and FORCED_MESSAGE.

-- include "lock-key.lua"
-- include "identify-holder.lua"
-- include "queue.lua"
-- include "interop/wake-registry.lua"

local lock, queue, deadlines = KEYS[1], KEYS[2], KEYS[3]
local seen, seen_expiry, registry = ARGV[1], tonumber(ARGV[2]), ARGV[3] or ''

local holder, fingerprint, expiry = identify(lock)
if fingerprint ~= seen then
  return { GONE }
elseif seen_expiry >= 0 and math.abs(expiry - seen_expiry) > SLACK_MILLIS then
  return { WRITTEN_AGAIN }
end
remove_key(lock)
if string.find(holder, OWNER_START) then
  -- The holder must not put its key back after a restart or a failover. The tombstone prevents that,
  -- but can be lost in the same event, so the holder's client is told as well.
  add_tombstone(deadlines, holder)
  tell_client(holder, FORCED_MESSAGE .. lock)
end
wake_first(lock, queue, deadlines)
tell_registry(registry, lock)
return { REMOVED }
