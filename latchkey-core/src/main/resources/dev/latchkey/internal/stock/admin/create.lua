-- Creates a sale unless it exists. If one of its name is known to have been lost, it starts suspended.
--
-- KEYS  see sale.lua
-- ARGV  a new sale id, rules
-- ->    OK, 1, the rules that the sale has
--       OK, 0                                it is being rebuilt
-- include "../calls/sale.lua"
local id, rules = ARGV[1], ARGV[2]

if sale_exists then
  return { OK, 1, lacks_meta and rules or sale_rules }
elseif sale_id then
  return { OK, 0 }
end

redis.call('HSET', META, 'id', id, 'status', 'open', 'rules', rules, 'revision', 0, 'total', 0, 'held', 0, 'sold', 0,
  'format', '2', 'parts', '', 'sold_out', 0, 'packed', 0)
if server ~= '' then
  redis.call('HSET', META, 'server', server)
end
sale_exists, sale_status, epochs = true, 'open', ''
begin_epoch((read_gone()))
add_event('created', id, rules)
inherit_gone()
return { OK, 1, rules }
