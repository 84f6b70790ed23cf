-- Says who holds a lock, for how long, and who waits.
--
-- KEYS  lock, queue, deadlines
-- ->    nothing                            free
--       as read-holder.lua, waiters...     held

-- include "lock-key.lua"
-- include "identify-holder.lua"

local lock, queue, deadlines = KEYS[1], KEYS[2], KEYS[3]

local LAST_WAITER = '999'

local holder, fingerprint, expiry = identify(lock)
if not holder then
  return {}
end
local reply = { shown(holder), fingerprint, expiry, redis.call('PTTL', lock) }
for _, waiter in ipairs(redis.call('ZRANGE', queue, '0', LAST_WAITER)) do
  if (tonumber(redis.call('ZSCORE', deadlines, waiter)) or 0) > now_millis() then
    reply[#reply + 1] = waiter
  end
end
return reply
