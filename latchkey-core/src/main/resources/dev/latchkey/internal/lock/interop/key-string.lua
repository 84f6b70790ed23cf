-- A lock's key as a string that holds the owner id. A key of any other type counts as held.

-- Returns false if the lock is free. Otherwise returns the owner id, or a description of a key
-- of another type, and then true as well.
local function holder_of(lock)
  local value = redis.pcall('GET', lock)
  if type(value) == 'table' then
    return other_type(lock, value)
  end
  return value
end

local function put_owner(lock, owner, lease_millis)
  redis.call('SET', lock, owner, 'PX', lease_millis)
end

local function remove_key(lock)
  redis.call('DEL', lock)
end
