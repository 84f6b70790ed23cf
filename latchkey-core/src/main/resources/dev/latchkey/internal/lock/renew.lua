-- Extends each lock that still belongs to its owner.
--
-- KEYS  the locks
-- ARGV  for each lock: owner id, lease in ms
-- ->    for each lock: 1 if renewed, 0 if it is gone or another's

-- include "lock-key.lua"

local results = {}
for i, lock in ipairs(KEYS) do
  local owner, lease_millis = ARGV[2 * i - 1], ARGV[2 * i]
  results[i] = holder_of(lock) == owner and extend(lock, owner, lease_millis) or 0
end
return results
