-- Reads and writes a lock's key: holder_of, put_owner, extend and remove_key. "key-layout.lua" stands
-- for the file of the client's layout, in interop/. LockScript defines OWNER_START, the tags of
-- owner ids, and SHARED, which the key holds while readers or permits do (see holders.lua).
-- include "/dev/latchkey/internal/redis/clock.lua"

-- Describes a key that could not be read as this layout's type. Any other error is passed on. Clients of the
-- two layouts can share a key, since no holder is named in it then.
local function other_type(lock, failure)
  if not string.find(failure.err, 'WRONGTYPE', 1, true) then
    error(failure)
  end
  if redis.pcall('GET', lock) == SHARED or redis.pcall('HEXISTS', lock, SHARED) == 1 then
    return SHARED
  end
  return 'a key of type ' .. redis.call('TYPE', lock).ok, true
end

-- include "key-layout.lua"

local function extend(lock, _, lease_millis)
  return redis.call('PEXPIRE', lock, lease_millis)
end

-- include "backup.lua"

local function extend_at_least(lock, owner, lease_millis)
  return extend(lock, owner, digits(math.max(redis.call('PTTL', lock), tonumber(lease_millis))))
end

-- Cuts what another program may have stored to a length fit for a message.
local function shown(holder)
  return string.sub(holder, 1, 320)
end
