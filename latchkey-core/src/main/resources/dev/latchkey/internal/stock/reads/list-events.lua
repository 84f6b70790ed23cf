-- Reads a range of events, whether or not its bounds are events. See page-events.lua for a user's listing.
--
-- KEYS  see sale.lua
-- ARGV  from, to (both as for XRANGE), how many at most
-- ->    NO_SALE, or SUSPENDED, or OK, the next event or "", and the slices

-- include "sweep-and-read.lua"
-- include "../calls/event-ranges.lua"

local from, to, count = ARGV[1], ARGV[2], tonumber(ARGV[3])

return unless_recovering(function(reply)
  append_range(reply, from, to, count)
end)
