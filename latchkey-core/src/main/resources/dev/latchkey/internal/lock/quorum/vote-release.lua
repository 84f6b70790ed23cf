-- One server's part in a quorum: any number of requests, in order. Each takes three keys from KEYS
-- and its arguments from ARGV, and appends its results to one flat array.
--
-- take     KEYS  lock, deadlines, token counter
--          ARGV  "take", owner id, lease in ms
--          ->    1, the counter, the time in microseconds    the key is this owner's
--                0, holder
--
-- raise    KEYS  as for take
--          ARGV  "raise", owner id, token
--          ->    1 if the key is still this owner's and the counter is now at least the token, else 0
--
-- release, keep  see release.lua

-- include "../lock-key.lua"
-- include "../queue.lua"
-- include "../tokens.lua"
-- include "../release.lua"

local function last_token(counter)
  return tonumber(redis.call('GET', counter)) or 0
end

local function raise_counter(counter, token)
  redis.call('SET', counter, digits(math.max(token, last_token(counter))), 'PX', COUNTER_MILLIS)
end

local results = {}

local function answer(first, second, third)
  local n = #results
  results[n + 1], results[n + 2], results[n + 3] = first, second, third
end

local function take(lock, deadlines, counter, owner, lease_millis)
  local holder = holder_of(lock)
  if not holder then
    if has_tombstone(deadlines, owner) then
      return answer(0, '')
    end
    put_owner(lock, owner, lease_millis)
  elseif holder ~= owner then
    return answer(0, shown(holder))
  end
  answer(1, last_token(counter), now_micros())
end

local function raise(lock, _, counter, owner, token)
  if holder_of(lock) ~= owner then
    return answer(0)
  end
  raise_counter(counter, tonumber(token))
  answer(1)
end

local VERBS = { take = take, raise = raise, release = release }

local a = 0 -- Counts the arguments read.
for k = 1, #KEYS, 3 do
  if ARGV[a + 1] == 'keep' then
    release(KEYS[k], KEYS[k + 1], KEYS[k + 2], ARGV[a + 2], ARGV[a + 3], ARGV[a + 4], ARGV[a + 5])
    a = a + 5
  else
    VERBS[ARGV[a + 1]](KEYS[k], KEYS[k + 1], KEYS[k + 2], ARGV[a + 2], ARGV[a + 3])
    a = a + 3
  end
end
return results
