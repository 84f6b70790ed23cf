-- Says when a sale of this name was last purged. GONE has that time until a new sale of the name moves it into META.
--
-- KEYS  see sale.lua
-- ->    OK, the time in µs or 0
-- include "../calls/sale.lua"
return { OK, tonumber(redis.call('HGET', META, 'purged')) or (read_gone()) }
