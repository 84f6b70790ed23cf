-- Says whether a sale exists.
--
-- KEYS  see sale.lua
-- ->    OK or NO_SALE

-- include "sale.lua"

return { sale_exists and OK or NO_SALE }
