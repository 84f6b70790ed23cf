-- Checks that a server still has each lock's key, and during its grace period puts back those that it
-- has lost. A key that this server has been seen to have, or that was released or forced, was not lost.
--
-- KEYS  for each lock: lock, deadlines
-- ARGV  for each lock: owner id, ms for which the key must live, is renewed (1 or 0), when it was last
--       seen in Redis; then when the client first met this server, and the end of the grace by the server's clock
-- ->    for each lock: 1 if the key is the owner's, else 0
-- include "holder.lua"
-- include "queue.lua"
local grace_end = tonumber(table.remove(ARGV))
local server_met = tonumber(table.remove(ARGV))

local results = {}
for i = 1, #KEYS / 2 do
  local lock, deadlines = KEYS[2 * i - 1], KEYS[2 * i]
  local owner, millis, renewed, last_seen = ARGV[4 * i - 3], ARGV[4 * i - 2], ARGV[4 * i - 1] == '1', tonumber(ARGV[4 * i])
  local holder = holder_of(lock)
  if holder == owner then
    -- Extending by nothing still writes the backup, on a server that has begun to evict.
    local millis_left = redis.call('PTTL', lock)
    extend(lock, owner, digits(math.max(millis_left, (renewed or millis_left < 1) and tonumber(millis) or 0)))
  elseif not holder and now_millis() < grace_end and last_seen < server_met and not is_buried(deadlines, owner) then
    redis.call('DEL', lock) -- Lets the write through at maxmemory.
    put_owner(lock, owner, millis)
    holder = owner
  end
  results[i] = holder == owner and 1 or 0
end
return results
