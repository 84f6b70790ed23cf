-- Says which keys Latchkey or Redisson wrote as locks. Without a prefix, locks lie among all other
-- data, which must not be shown.
--
-- KEYS  any keys
-- ->    for each key: 1 if it is such a lock, else 0
--
-- BareKeys defines OWNER_START.

local MOST_HOLDERS = 64

-- Matches Latchkey's owner ids, and Redisson's, which are a UUID and a thread's number.
local function is_owner(text)
  return string.find(text, OWNER_START .. '%x+:%d+:') or string.find(text, '^%x+%-%x+%-%x+%-%x+%-%x+:%d+')
end

local function looks_like_lock(key)
  local kind = redis.call('TYPE', key).ok
  if kind == 'string' then
    local start = redis.call('GETRANGE', key, '0', '63')
    return string.find(start, OWNER_START) and is_owner(start)
  end
  if kind == 'hash' and redis.call('HLEN', key) <= MOST_HOLDERS and redis.call('PTTL', key) >= 0 then
    local fields = redis.call('HKEYS', key)
    return is_owner(fields[1] == 'mode' and fields[2] or fields[1])
  end
  return false
end

local results = {}
for i, key in ipairs(KEYS) do
  results[i] = looks_like_lock(key) and 1 or 0
end
return results
