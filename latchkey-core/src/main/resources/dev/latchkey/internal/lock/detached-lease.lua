-- Claims, renews or releases a detached lease, which its callers know by a digest of its id. The owner id in the lock's
-- key has that digest, the token and the length, so any client can serve any step.
--
-- KEYS  lock, queue, deadlines, token counter, used: a mark that this id has had its grant
-- ARGV  "claim", digest, the waiter's owner id, lease in ms, stay in the queue if refused (1 or 0); or
--       "renew", digest; or
--       "release", digest, the registry's key of wake-registry.lua
-- ->    GRANTED, owner id, ms left, token
--       HELD or OTHERS_TURN, as in claim-release.lua
--       OVER, if the lease has ended. That is all that a release answers
--
-- An id has one grant. Otherwise a late copy of a claim could take the lock again, and the next renewal would pass for
-- that of the first grant. DetachedCalls defines the results, the tags and RELEASED_MESSAGE.

-- include "lock-key.lua"
-- include "tokens.lua"
-- include "queue.lua"
-- include "interop/wake-registry.lua"

local function load_contended()
-- include "contended.lua"
end

local lock, queue, deadlines, counter, used = KEYS[1], KEYS[2], KEYS[3], KEYS[4], KEYS[5]
local verb, digest = ARGV[1], ARGV[2]

local holder = holder_of(lock)
local holders_digest, token, lease_millis = string.match(holder or '', DETACHED_TAG)
local is_holder = holders_digest == digest

local function granted()
  local millis_left = redis.call('PTTL', lock)
  redis.call('SET', used, '', 'PX', digits(millis_left + KEY_MILLIS))
  return { GRANTED, holder, millis_left, tonumber(token) }
end

local function claim(waiter, millis, queue_if_refused)
  if is_holder then
    leave(queue, deadlines, waiter)
    return granted()
  elseif redis.call('EXISTS', used) == 1 or has_tombstone(deadlines, digest) then
    if leave(queue, deadlines, waiter) then
      wake_first(lock, queue, deadlines)
    end
    return { OVER }
  end
  local answer = { load_contended().claim(lock, queue, deadlines, counter, waiter, millis, 1, queue_if_refused) }
  if answer[1] ~= GRANTED then
    return answer
  end
  token = digits(answer[2])
  holder = string.gsub(waiter, DETACHED_WAITER_TAG, string.format(DETACHED_TAG_FORMAT, digest, token, millis), 1)
  redis.call('DEL', lock)
  put_owner(lock, holder, millis)
  return granted()
end

local function renew()
  if not is_holder then
    return { OVER }
  end
  extend_at_least(lock, holder, lease_millis)
  return granted()
end

-- The tombstone refuses a claim that is late or still waits, and keeps reclaim.lua from putting the key back.
local function release(registry)
  redis.call('DEL', used)
  add_tombstone(deadlines, digest)
  redis.pcall('PUBLISH', DETACHED_CHANNEL, RELEASED_MESSAGE .. digest)
  if is_holder then
    load_contended().release(lock, queue, deadlines, holder, '0')
    tell_registry(registry, lock)
  end
  return { OVER }
end

if verb == 'claim' then
  return claim(ARGV[3], ARGV[4], ARGV[5] == '1')
end
return verb == 'renew' and renew() or release(ARGV[3])
