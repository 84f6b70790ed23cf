-- Keeps the set of sales' names.
--
-- KEYS  the set
-- ARGV  "list"                                   -> the names
--       "count"                                  -> their number
--       "add" | "remove", name, the most names   -> 1, or 0 if the set is full

local names = KEYS[1]
local verb, name, most = ARGV[1], ARGV[2], tonumber(ARGV[3])

if verb == 'list' then
  return redis.call('SMEMBERS', names)
elseif verb == 'count' then
  return { redis.call('SCARD', names) }
elseif verb == 'remove' then
  redis.call('SREM', names, name)
elseif redis.call('SISMEMBER', names, name) == 0 then
  if redis.call('SCARD', names) >= most then
    return { 0 }
  end
  redis.call('SADD', names, name)
end
return { 1 }
