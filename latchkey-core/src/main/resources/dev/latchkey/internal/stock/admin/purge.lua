-- Deletes a sale that the caller has seen ended, unless a group has events left. UNLINK frees the
-- memory on a background thread, so this is quick at any size and leaves no half-deleted sale.
-- GONE then tells clients that remember the sale that it was not lost.
--
-- KEYS  see sale.lua
-- ARGV  sale id, or "" if the caller has seen no sale
-- ->    OK                        it is deleted, by this call or an earlier one
--       OK, a group that is behind, and whether it is a ledger (1 or 0)
--       NO_SALE                   there is no sale, and no purge is known to be the reason
--       SUSPENDED                 it is being recovered

-- include "../reads/sweep-and-read.lua"

if not sale_id then
  local purged, lost_since = read_gone()
  return { purged > 0 and not lost_since and OK or NO_SALE }
elseif ARGV[1] ~= sale_id then
  return { (ARGV[1] == '' or lacks_meta) and NO_SALE or OK } -- Another sale has the name by now.
end

return unless_recovering(function(reply)
  local last = last_event_id()
  -- Without the events there are no groups, and no telling how far a ledger has come.
  for _, field in ipairs(sequence == 0 and redis.call('HKEYS', META) or {}) do
    local ledger = string.match(field, '^ledger:(.*)$')
    if ledger then
      return append(reply, ledger, 1)
    end
  end
  for _, fields in ipairs(sequence > 0 and redis.call('XINFO', 'GROUPS', EVENTS) or {}) do
    local group = {}
    for i = 1, #fields, 2 do
      group[fields[i]] = fields[i + 1]
    end
    if group.pending > 0 or group['last-delivered-id'] ~= last then
      return append(reply, group.name, redis.call('HEXISTS', META, 'ledger:' .. group.name))
    end
  end
  write_even_if_full()
  local purged = begin_epoch(tonumber(redis.call('HGET', META, 'lost_epoch')) or 0)
  redis.call('UNLINK', unpack(KEYS))
  write_gone(purged)
  sale_exists, was_purged = false, true
end)
