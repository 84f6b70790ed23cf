-- Says whether a sale exists. Like every script of a sale, it also checks the points that the client has seen.
--
-- KEYS  see sale.lua
-- ->    NO_SALE, or OK, why it is suspended or "", and whether it has ended (1 or 0)
-- include "sale.lua"
return sale_exists and { OK, suspension or '', sale_status == 'ended' and 1 or 0 } or { NO_SALE }
