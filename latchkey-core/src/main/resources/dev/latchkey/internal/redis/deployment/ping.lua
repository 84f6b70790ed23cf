-- Does nothing. Its envelope checks that the server is a primary.
--
-- KEYS  any key of the slot
-- ->    nothing

return {}
