-- Sets how far a group has come, or removes the group. META's "marked:GROUP" is 1 for a group that was set here. Once
-- a consumer has used the group it stays 0, since "advance" must make neither a consumer nor a ledger skip events.
--
-- KEYS  see sale.lua
-- ARGV  "set", group, the last event that it has handled
--       "advance", group, the same     only for a group that has been set, and never backwards
--       "remove", group
-- ->    NO_SALE, or CURSOR_GONE and why, or OK and whether the group may be moved so (1 or 0)
--       SUSPENDED                      the stream, which holds the groups, is missing or may be written anew

-- include "../calls/sale.lua"
-- include "../calls/event-ranges.lua"
-- include "../calls/cursor.lua"
-- include "groups.lua"

local action, group, position = ARGV[1], ARGV[2], ARGV[3]

if not sale_exists then
  return { NO_SALE }
elseif action == 'remove' then
  redis.call('HDEL', META, 'ledger:' .. group, 'advanced:' .. group, 'stalled:' .. group, 'marked:' .. group)
  if sequence > 0 then
    redis.call('XGROUP', 'DESTROY', EVENTS, group)
  end
  return { OK, 1 }
elseif sequence == 0 or recovery then
  return { SUSPENDED, suspension }
elseif action == 'advance' then
  local marked, is_ledger = unpack(redis.call('HMGET', META, 'marked:' .. group, 'ledger:' .. group))
  local present = group_positions()[group]
  if marked ~= '1' or is_ledger or not present then
    return { OK, 0 }
  elseif later_event(position, present) == present then
    return { OK, 1 }
  end
end

local refusal = refuse_cursor(position, true)
if refusal then
  return refusal
end
set_position(group, position)
if not lacks_meta then
  write_even_if_full()
  redis.call('HSETNX', META, 'marked:' .. group, '1')
end
return { OK, 1 }
