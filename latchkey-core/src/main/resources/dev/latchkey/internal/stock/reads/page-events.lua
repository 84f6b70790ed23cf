-- Reads events from a reader's cursor on, unless the sale no longer has that event.
--
-- KEYS  see sale.lua
-- ARGV  the cursor, whether its own event is left out (1 or 0), how many at most
-- ->    NO_SALE, or SUSPENDED, or CURSOR_GONE and why
--       AGAIN                                   the list would end while holds are due, whose events come next
--       OK, the next event or "", the slices

-- include "sweep-and-read.lua"
-- include "../calls/event-ranges.lua"
-- include "../calls/cursor.lua"

local cursor, exclusive, count = ARGV[1], ARGV[2] == '1', tonumber(ARGV[3])

-- For the inclusive listing, release 0.1.0 has promised NO_SALE.
if not sale_exists and exclusive and cursor ~= '0-0' then
  local purged, lost_since = read_gone()
  local is_lost = lost_since or sale_id -- A rebuild has an id from its first step, which removes the tombstone.
  if is_lost or purged > 0 then
    return { CURSOR_GONE, is_lost and 'Redis has lost the sale; an operator must recover it.' or 'The sale was purged.' }
  end
end

return sale_exists and not recovery and refuse_cursor(cursor, exclusive) or unless_recovering(function(reply, backlog)
  if append_range(reply, (exclusive and '(' or '') .. cursor, '+', count) == '' and backlog then
    return AGAIN
  end
end)
