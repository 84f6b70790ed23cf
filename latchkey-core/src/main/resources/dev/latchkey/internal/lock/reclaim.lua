-- Checks that a server still has each hold, and during its grace period puts back those that it
-- has lost. A missing hold is not put back if this very server was seen to have it, or if its owner has a
-- tombstone: then it was removed on purpose.
--
-- KEYS  for each hold: lock, deadlines, and holders or, for a detached lease, the mark of detached-lease.lua
-- ARGV  for each hold: owner id, ms for which it must live, is renewed (1 or 0), when it was last
--       seen in Redis; then when the client first met this server, and the end of the grace by the server's clock
-- ->    for each hold: 1 if it is the owner's, else 0

-- include "lock-key.lua"
-- include "queue.lua"
-- include "holders.lua"

local grace_end = tonumber(table.remove(ARGV))
local server_met = tonumber(table.remove(ARGV))

-- The release of a detached lease knows only its digest, and leaves a tombstone under that.
local function may_put_back(deadlines, owner, last_seen)
  return now_millis() < grace_end and last_seen < server_met and not has_tombstone(deadlines, owner)
    and not has_tombstone(deadlines, string.match(owner, DETACHED_TAG) or owner)
end

local function replace_holder(lock, owner, millis)
  local longest = math.max(redis.call('PTTL', lock), tonumber(millis))
  remove_key(lock)
  put_owner(lock, owner, digits(longest))
end

-- Returns the id whose place a minimum hold takes. While that still holds, its release is on the way and nothing is lost.
local function lease_of(owner)
  return (string.gsub(owner, MINIMUM_HOLD_TAG, ':', 1))
end

-- A lease that meets another holder is lost, and its caller is told. A minimum hold has nobody to tell, so it
-- takes the place of a Latchkey holder: that must be an earlier one, whose release the server has lost.
local function reclaim_minimum_hold(lock, deadlines, holder, owner, millis, last_seen)
  if holder == lease_of(owner) then
    return true
  elseif not string.find(holder, OWNER_START) or not may_put_back(deadlines, owner, last_seen) then
    return false
  end
  replace_holder(lock, owner, millis)
  return true
end

-- A fixed lease keeps its expiry. It is extended all the same, because that writes its backup if this
-- server evicts keys.
local function reclaim(lock, deadlines, _, owner, millis, renewed, last_seen)
  local holder = holder_of(lock)
  if holder == owner then
    local keeps_expiry = not renewed and redis.call('PTTL', lock) > 0
    extend_at_least(lock, owner, keeps_expiry and 0 or millis)
  elseif not holder and may_put_back(deadlines, owner, last_seen) then
    redis.call('DEL', lock) -- At maxmemory, only a script that has begun to write may add data.
    put_owner(lock, owner, millis)
    return true
  elseif holder and string.find(owner, MINIMUM_HOLD_TAG, 1, true) then
    return reclaim_minimum_hold(lock, deadlines, holder, owner, millis, last_seen)
  end
  return holder == owner
end

-- The holder of a detached lease cannot be told of a loss, and its keeper may have missed its release. So if it meets another
-- holder, it is unknown which of the two is still at work. Both lose the lock, which nobody can take or release until the longer
-- of their leases is over. Another program's key is only made to last that long.
local function reclaim_detached(lock, deadlines, used, owner, millis, renewed, last_seen)
  local is_held = reclaim(lock, deadlines, nil, owner, millis, renewed, last_seen)
  if not may_put_back(deadlines, owner, last_seen) then
    return is_held
  end
  local holder, millis_left = holder_of(lock), redis.call('PTTL', lock)
  if not is_held and string.find(holder, OWNER_START) then
    replace_holder(lock, (string.gsub(owner, DETACHED_TAG, MINIMUM_HOLD_TAG, 1)), millis)
  elseif not is_held and millis_left >= 0 then
    redis.call('PEXPIRE', lock, digits(math.max(millis_left, tonumber(millis))))
  end
  redis.call('DEL', used) -- As the DEL above.
  redis.call('SET', used, '', 'PX', digits(math.max(millis_left, tonumber(millis)) + KEY_MILLIS))
  return is_held
end

-- A permit is put back even if the set looks full. Nothing is granted in the grace, so any surplus has been
-- released, and only the release was lost.
local function reclaim_shared(lock, deadlines, holders, owner, millis, renewed, last_seen)
  local holder = holder_of(lock)
  if extend_sharer(lock, holders, holder, owner, renewed and millis or 0) then
    return true
  elseif (holder and holder ~= SHARED) or not may_put_back(deadlines, owner, last_seen) then
    return holder == SHARED and is_member(holders, lease_of(owner))
  end
  if holder then
    redis.call('ZREM', holders, owner) -- As the DEL above.
  else
    start_sharing(lock, holders, millis)
  end
  put_member(holders, owner, millis)
  return expire_with_members(lock, holders)
end

local results = {}
for i = 1, #KEYS / 3 do
  local owner = ARGV[4 * i - 3]
  local reclaim_kind = is_sharer(owner) and reclaim_shared or string.find(owner, DETACHED_TAG) and reclaim_detached or reclaim
  local is_held = reclaim_kind(
    KEYS[3 * i - 2], KEYS[3 * i - 1], KEYS[3 * i],
    owner, ARGV[4 * i - 2], ARGV[4 * i - 1] == '1', tonumber(ARGV[4 * i]))
  results[i] = is_held and 1 or 0
end
return results
