-- Says when a sale of this name was last purged. A later sale has taken that over from GONE.
--
-- KEYS  see sale.lua
-- ->    OK, the time in µs or 0
-- include "../calls/sale.lua"
return { OK, tonumber(redis.call('HGET', META, 'purged')) or (read_gone()) }
