-- Reads orders in the order of the events that made them, so the listing needs no index.
-- It expires only the holds that it lists. A sweep would add events as fast as the listing reads them.
--
-- KEYS  see sale.lua
-- ARGV  the event to start from, how many orders at most, how many events to look at, backwards (1 or 0)
-- ->    NO_SALE, or OK, the next event or "", and for each order: id, record, deadline or ""

-- include "sweep-and-read.lua"
-- include "../calls/paging.lua"

local from, wanted, step, backwards = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]), ARGV[4] == '1'

local MAKES_ORDER = { bought = true, reserved = true, restored = true, ['cancelled-early'] = true }

if not sale_exists then
  return { NO_SALE }
end
local entries, next_id = read_range(backwards and 'XREVRANGE' or 'XRANGE', from, backwards and '-' or '+', step)
local reply, expired_lines = { OK, next_id }, 0
for _, entry in ipairs(entries) do
  local kind, id = entry[2][2], entry[2][4]
  if MAKES_ORDER[kind] then
    if wanted == 0 or expired_lines >= SWEEP_LINES then
      reply[2] = entry[1]
      break
    end
    wanted, expired_lines = wanted - 1, expired_lines + append_order(reply, id)
  end
end
commit()
return reply
