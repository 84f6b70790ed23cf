-- Says whether a sale exists. Like every script of a sale, it also checks the points that the client has seen.
--
-- KEYS  see sale.lua
-- ->    NO_SALE, or OK and why it is suspended or ""
-- include "sale.lua"
return sale_exists and { OK, suspension or '' } or { NO_SALE }
