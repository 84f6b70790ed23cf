-- Reads a range of events.
--
-- KEYS  see sale.lua
-- ARGV  from, to (both as for XRANGE), how many at most,
--       whether the list may end only once no hold is due (1 or 0)
-- ->    NO_SALE, or AGAIN, or SUSPENDED, or OK, the next event or "", and the slices

-- include "sweep-and-read.lua"
-- include "../calls/event-ranges.lua"

local from, to, count, waits = ARGV[1], ARGV[2], tonumber(ARGV[3]), ARGV[4] == '1'

return unless_recovering(function(reply, backlog)
  if append_range(reply, from, to, count) == '' and backlog and waits then
    return AGAIN -- This is not the end: the events of the holds that are due come next.
  end
end)
