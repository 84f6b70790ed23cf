-- Reads orders in the order of the events that made them, so the listing needs no index.
--
-- KEYS  see sale.lua
-- ARGV  the event to start from, how many orders at most, how many events to look at, backwards (1 or 0)
-- ->    NO_SALE, or AGAIN, or OK, the next event or "", and for each order: id, record, deadline or ""

-- include "reading.lua"
-- include "pages.lua"

local from, wanted, step, backwards = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]), ARGV[4] == '1'

local MAKES_ORDER = { bought = true, reserved = true, restored = true, ['cancelled-early'] = true }

return when_swept(function(reply)
  local entries, next_id = read_range(backwards and 'XREVRANGE' or 'XRANGE', from, backwards and '-' or '+', step)
  append(reply, next_id)
  for _, entry in ipairs(entries) do
    local kind, id = entry[2][2], entry[2][4]
    if MAKES_ORDER[kind] then
      if wanted == 0 then
        reply[2] = entry[1]
        break
      end
      append_order(reply, id)
      wanted = wanted - 1
    end
  end
end)
