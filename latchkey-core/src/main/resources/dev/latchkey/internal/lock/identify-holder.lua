-- Tells one hold from the next, for those who look at a lock and may then remove its holder. Needs lock-key.lua.

-- Returns false if the lock is free. Otherwise returns the holder, a digest of the key's content,
-- and when another program's key expires, in ms. Such a program may write the same content for
-- each of its holds. The time is 0 for a key of Latchkey's, and for one that never expires.
local function identify(lock)
  local holder, is_other_type = holder_of(lock)
  if not holder then
    return false
  end
  local millis_left = string.find(holder, OWNER_START) and -1 or redis.call('PTTL', lock)
  local expiry = millis_left < 0 and 0 or now_millis() + millis_left
  return holder, redis.sha1hex(is_other_type and redis.call('DUMP', lock) or holder), expiry
end
