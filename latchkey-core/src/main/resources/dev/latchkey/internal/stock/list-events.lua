-- Reads a range of events.
--
-- KEYS  see sale.lua
-- ARGV  from, to (both as for XRANGE), how many at most
-- ->    NO_SALE, or AGAIN, or SUSPENDED, or OK, the next event or "", and for each: id, type, subject, data

-- include "reading.lua"
-- include "pages.lua"

local from, to, count = ARGV[1], ARGV[2], tonumber(ARGV[3])

return unless_recovering(function(reply)
  local entries, next_id = read_range('XRANGE', from, to, count)
  append(reply, next_id)
  for _, entry in ipairs(entries) do
    append_event(reply, entry)
  end
end)
