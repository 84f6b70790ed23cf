-- Describes a whole sale.
--
-- KEYS  see sale.lua
-- ->    NO_SALE, or AGAIN, or
--       OK, sale id, revision, last event id, status, rules, SKUs, orders, events, total, held, sold

-- include "reading.lua"

return when_swept(function(reply)
  local revision, total, held, sold = unpack(redis.call('HMGET', META, 'revision', 'total', 'held', 'sold'))
  append(reply, sale_id, tonumber(revision), last_event_id(), sale_status, sale_rules)
  append(reply, redis.call('HLEN', LEVELS), redis.call('HLEN', ORDERS), redis.call('XLEN', EVENTS))
  append(reply, total, held, sold)
end)
