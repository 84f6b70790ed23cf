-- Wakes the waiters of Spring Integration's RedisLockRegistry in its pub/sub mode, which do not poll.
-- Older versions subscribe to one channel for the registry, newer ones to a pattern.
--
-- A cluster sends every message to all its nodes, so nothing is published unless this server has a
-- listener. The user may lack channel rights, hence pcall.

-- Asked once for all the releases of a call.
local channel_has_listener, patterns_have_listener

-- The registry's key is empty if the client's key prefix could not be a registry's.
local function tell_registry(registry, lock)
  if registry == '' then
    return
  end
  if channel_has_listener == nil then
    channel_has_listener = (redis.pcall('PUBSUB', 'NUMSUB', registry .. '-channel')[2] or 0) > 0
    patterns_have_listener = (tonumber(redis.pcall('PUBSUB', 'NUMPAT')) or 0) > 0
  end
  if channel_has_listener then
    redis.pcall('PUBLISH', registry .. '-channel', lock)
  end
  if patterns_have_listener then
    redis.pcall('PUBLISH', registry .. '-channel:' .. lock, lock)
  end
end
