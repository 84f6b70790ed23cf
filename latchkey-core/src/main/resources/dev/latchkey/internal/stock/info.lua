-- Describes a whole sale.
--
-- KEYS  see sale.lua
-- ->    NO_SALE, or AGAIN, or
--       OK, sale id, revision, last event id, status, rules, SKUs, orders, events, total, held, sold,
--       why it is suspended or ""
-- include "reading.lua"

return when_swept(function(reply)
  local revision, total, held, sold = unpack(redis.call('HMGET', META, 'revision', 'total', 'held', 'sold'))
  append(reply, sale_id, tonumber(revision) or 0, last_event_id(), sale_status, sale_rules)
  append(reply, redis.call('HLEN', LEVELS), redis.call('HLEN', ORDERS), sequence)
  append(reply, total or '0', held or '0', sold or '0', suspension or '')
end)
