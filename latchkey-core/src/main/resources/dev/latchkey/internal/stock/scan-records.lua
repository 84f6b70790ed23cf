-- Reads some order records, in no order and without relying on the events.
--
-- KEYS  see sale.lua
-- ARGV  HSCAN cursor, about how many
-- ->    NO_SALE, or OK, last event id, next cursor, and for each: id, record

-- include "sale.lua"

local cursor, count = ARGV[1], tonumber(ARGV[2])

if not sale_exists then
  return { NO_SALE }
end
local reply, found, bytes_read = { OK, last_event_id(), cursor }, 0, 0
repeat
  local scan = redis.call('HSCAN', ORDERS, reply[3], 'COUNT', READ_AT_ONCE)
  reply[3], found = scan[1], found + #scan[2] / 2
  for _, value in ipairs(scan[2]) do
    reply[#reply + 1], bytes_read = value, bytes_read + #value
  end
until reply[3] == '0' or found >= count or bytes_read >= MAX_READ_BYTES
return reply
