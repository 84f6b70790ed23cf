-- Reads how far a group has come.
--
-- KEYS  see sale.lua
-- ARGV  group
-- ->    NO_SALE, or SUSPENDED while a recovery may be writing the stream anew, or OK and the event, or "" for no such group

-- include "../calls/sale.lua"
-- include "groups.lua"

if not sale_exists then
  return { NO_SALE }
elseif recovery then
  return { SUSPENDED, suspension }
end
return { OK, group_positions()[ARGV[1]] or '' }
