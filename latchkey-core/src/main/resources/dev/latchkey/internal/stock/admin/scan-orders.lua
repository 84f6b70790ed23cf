-- Reads some order records, in no order and without relying on the events.
--
-- KEYS  see sale.lua
-- ARGV  HSCAN cursor, about how many
-- ->    NO_SALE, or OK, last event id, next cursor, and for each: id, record

-- include "../calls/sale.lua"
-- include "../calls/paging.lua"

local cursor, count = ARGV[1], tonumber(ARGV[2])

if not sale_exists then
  return { NO_SALE }
end
local reply = { OK, last_event_id(), cursor }
scan_hash(ORDERS, reply, 3, count, function(id, record)
  append(reply, id, record)
end)
return reply
