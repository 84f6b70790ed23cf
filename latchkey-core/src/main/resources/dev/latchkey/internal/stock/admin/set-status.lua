-- Sets a sale's status and rules, if nobody has done so since the caller looked.
--
-- KEYS  see sale.lua
-- ARGV  the sale id and the revision that the caller saw, status, rules, end a suspension (1 or 0),
--       whether it saw a suspension (1 or 0)
-- ->    NO_SALE, or AGAIN, or OK and one of
--         "set"
--         "changed"                   the caller must look again
--         "recovering"
--         "missing", the keys' names  these three keep a suspension from ending
--         "ahead", a ledger's group
--         "unchecked", a ledger's group
-- include "../calls/sale.lua"
-- include "end-suspension.lua"
local id, revision, status, rules, accepts_loss = ARGV[1], ARGV[2], ARGV[3], ARGV[4], ARGV[5] == '1'
local saw_suspension = ARGV[6] == '1'

if not sale_exists then
  return { NO_SALE }
elseif id ~= sale_id or revision ~= (redis.call('HGET', META, 'revision') or '0') then
  return { OK, 'changed' }
elseif suspension and not saw_suspension then
  return { OK, 'changed' } -- Redis has lost a revision, and the suspension has taken its number.
elseif recovery then
  return { OK, 'recovering' }
end

-- An operator must be able to pause a sale on a full Redis, or end it in order to purge it.
write_even_if_full()
if suspension and accepts_loss then
  local ledgers_ahead, unchecked = ledgers_ahead_or_unchecked()
  local ahead = next(ledgers_ahead)
  if missing then
    return { OK, 'missing', missing }
  elseif ahead or unchecked then
    return { OK, ahead and 'ahead' or 'unchecked', ahead or unchecked }
  elseif extend_holds() then
    return { AGAIN }
  end
  end_suspension()
end
restore_meta()
redis.call('HSET', META, suspension and 'status_before' or 'status', status, 'rules', rules, 'revision', revision + 1)
if status == 'open' and not suspension then
  redis.call('HDEL', META, 'unrecovered')
end
-- Adding an event to a missing stream would recreate it, and hide its loss.
if rules ~= sale_rules and sequence > 0 then
  add_event('rules', '', rules)
end
if status ~= sale_status and sequence > 0 then
  add_event('status', '', status)
end
sale_status = status
return { OK, 'set' }
