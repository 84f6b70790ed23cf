-- Checks that a server still has each lock's key, and during its grace period puts back those that it
-- has lost. A missing key is not put back if this very server was seen to have it, or if its owner has a
-- tombstone: then it was removed on purpose.
--
-- KEYS  for each lock: lock, deadlines
-- ARGV  for each lock: owner id, ms for which the key must live, is renewed (1 or 0), when it was last
--       seen in Redis; then when the client first met this server, and the end of the grace by the server's clock
-- ->    for each lock: 1 if the key is the owner's, else 0
-- include "lock-key.lua"
-- include "queue.lua"
local grace_end = tonumber(table.remove(ARGV))
local server_met = tonumber(table.remove(ARGV))

local results = {}
for i = 1, #KEYS / 2 do
  local lock, deadlines = KEYS[2 * i - 1], KEYS[2 * i]
  local owner, millis, renewed, last_seen = ARGV[4 * i - 3], ARGV[4 * i - 2], ARGV[4 * i - 1] == '1', tonumber(ARGV[4 * i])
  local holder = holder_of(lock)
  if holder == owner then
    -- A fixed lease keeps its expiry. It is extended all the same, because that writes its backup if this
    -- server evicts keys.
    local millis_left = redis.call('PTTL', lock)
    extend(lock, owner, digits(math.max(millis_left, (renewed or millis_left < 1) and tonumber(millis) or 0)))
  elseif not holder and now_millis() < grace_end and last_seen < server_met and not has_tombstone(deadlines, owner) then
    redis.call('DEL', lock) -- At maxmemory, only a script that has begun to write may add data.
    put_owner(lock, owner, millis)
    holder = owner
  end
  results[i] = holder == owner and 1 or 0
end
return results
