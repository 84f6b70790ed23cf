-- Starts a sale from nothing. Needs sale.lua.

local function found_sale(id, status, rules)
  redis.call('HSET', META, 'id', id, 'status', status, 'rules', rules, 'revision', 0, 'total', 0, 'held', 0, 'sold', 0)
  -- An interrupted rebuild, or the eviction of META alone, leaves the other keys behind.
  redis.call('UNLINK', unpack(KEYS, 2))
  add_event('created', id, rules)
end
