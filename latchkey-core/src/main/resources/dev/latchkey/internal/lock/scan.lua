-- Takes one step of SCAN, and returns the keys that may be held locks.
--
-- Without a prefix, locks lie among all other data, which must not be shown. A key then counts only
-- if Latchkey or Redisson wrote it, or a client queues for it. The keys cannot be declared, and the
-- user's ACL or a moving slot may put some out of reach, hence pcall.
--
-- KEYS  none
-- ARGV  cursor, key prefix
-- ->    next cursor, keys...

local cursor, prefix = ARGV[1], ARGV[2]

local KEYS_PER_STEP = '500'
local MOST_HOLDERS = 64

local function is_owner(text)
  return string.find(text, '^latchkey:%x+:%d+:') or string.find(text, '^%x+%-%x+%-%x+%-%x+%-%x+:%d+')
end

local function looks_like_lock(key)
  local kind = redis.pcall('TYPE', key).ok
  if kind == 'string' then
    local start = redis.call('GETRANGE', key, '0', '63')
    return string.find(start, '^latchkey:') and is_owner(start)
  end
  if kind == 'hash' and redis.call('HLEN', key) <= MOST_HOLDERS and redis.call('PTTL', key) >= 0 then
    local fields = redis.call('HKEYS', key)
    return is_owner(fields[1] == 'mode' and fields[2] or fields[1])
  end
  return false
end

local literal_prefix = string.gsub(prefix, '[%*%?%[%]\\]', '\\%0')
local step = redis.call('SCAN', cursor, 'MATCH', literal_prefix .. '*', 'COUNT', KEYS_PER_STEP)
local reply = { step[1] }
for _, key in ipairs(step[2]) do
  if string.find(key, '^latchkey:v1:') then
    reply[#reply + 1] = prefix == '' and string.match(key, '^latchkey:v1:{...}:queue:(.*)') or nil
  elseif prefix ~= '' or looks_like_lock(key) then
    reply[#reply + 1] = key
  end
end
return reply
