-- Reads one order.
--
-- KEYS  see sale.lua
-- ARGV  order id
-- ->    NO_SALE, or AGAIN, or OK and, if the order exists: id, record, deadline or ""

-- include "reading.lua"

local id = ARGV[1]

return when_swept(function(reply)
  append_order(reply, id)
end)
