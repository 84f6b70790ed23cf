-- Sets how far a group has come, or removes the group.
--
-- KEYS  see sale.lua
-- ARGV  group, the last event that it has handled   to set
--       group                                       to remove
-- ->    NO_SALE or OK

-- include "../calls/sale.lua"
-- include "groups.lua"

local group, position = ARGV[1], ARGV[2]

if not sale_exists then
  return { NO_SALE }
elseif position then
  set_position(group, position)
else
  redis.call('HDEL', META, 'ledger:' .. group, 'advanced:' .. group, 'stalled:' .. group)
  if sequence > 0 then
    redis.call('XGROUP', 'DESTROY', EVENTS, group)
  end
end
return { OK }
