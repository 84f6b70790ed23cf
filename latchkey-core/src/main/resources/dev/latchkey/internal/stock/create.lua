-- Creates a sale unless it exists.
--
-- KEYS  see sale.lua
-- ARGV  a new sale id, rules
-- ->    OK, 1, the rules that the sale has
--       OK, 0                                it is being rebuilt

-- include "sale.lua"
-- include "found.lua"

local id, rules = ARGV[1], ARGV[2]

if sale_exists then
  return { OK, 1, sale_rules }
elseif sale_id then
  return { OK, 0 }
end
found_sale(id, 'open', rules)
return { OK, 1, rules }
