-- Wakes the waiters of Spring Integration's RedisLockRegistry in its pub/sub mode, which do not poll.
-- Older versions subscribe to one channel for the registry, newer ones to a pattern.
--
-- A cluster sends every message to all its nodes, so nothing is published unless this server has a
-- listener. The user may lack channel rights, hence pcall.

-- The registry's key is empty if the client's key prefix could not be a registry's.
local function tell_registry(registry, lock)
  if registry == '' then
    return
  end
  local channel = registry .. '-channel'
  if (redis.pcall('PUBSUB', 'NUMSUB', channel)[2] or 0) > 0 then
    redis.pcall('PUBLISH', channel, lock)
  end
  if (tonumber(redis.pcall('PUBSUB', 'NUMPAT')) or 0) > 0 then
    redis.pcall('PUBLISH', channel .. ':' .. lock, lock)
  end
end
