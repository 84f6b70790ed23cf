-- Sets a sale's status and rules, if nobody has done so since the caller looked.
--
-- KEYS  see sale.lua
-- ARGV  the sale id and the revision that the caller saw, status, rules
-- ->    NO_SALE, or OK and 1 if set, 0 if the caller must look again

-- include "sale.lua"

local id, revision, status, rules = ARGV[1], ARGV[2], ARGV[3], ARGV[4]

if not sale_exists then
  return { NO_SALE }
elseif id ~= sale_id or revision ~= redis.call('HGET', META, 'revision') then
  return { OK, 0 }
end
-- At maxmemory, Redis lets a script go on if its first write frees memory. An operator must be able to
-- pause a sale then, or end it in order to purge it.
redis.call('HDEL', META, 'revision')
redis.call('HSET', META, 'status', status, 'rules', rules, 'revision', revision + 1)
if rules ~= sale_rules then
  add_event('rules', '', rules)
end
if status ~= sale_status then
  add_event('status', '', status)
end
return { OK, 1 }
