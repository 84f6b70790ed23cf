-- Reads a range of events.
--
-- KEYS  see sale.lua
-- ARGV  from, to (both as for XRANGE), how many at most,
--       whether the list may end only once no hold is due (1 or 0)
-- ->    NO_SALE, or AGAIN, or SUSPENDED, or OK, the next event or "", and for each: id, type, subject, data

-- include "sweep-and-read.lua"
-- include "../calls/paging.lua"

local from, to, count, waits = ARGV[1], ARGV[2], tonumber(ARGV[3]), ARGV[4] == '1'

return unless_recovering(function(reply, backlog)
  local entries, next_id = read_range('XRANGE', from, to, count)
  if backlog and waits and next_id == '' then
    return AGAIN -- This is not the end: the events of the holds that are due come next.
  end
  append(reply, next_id)
  for _, entry in ipairs(entries) do
    append_event(reply, entry)
  end
end)
