-- Reads levels in the order of their SKUs' bytes.
--
-- KEYS  see sale.lua
-- ARGV  the SKU to start from, how many
-- ->    NO_SALE, or AGAIN, or OK, why the sale is suspended or "", last event id,
--       the next SKU or "", and for each: SKU, level

-- include "sweep-and-read.lua"

local from, count = ARGV[1], tonumber(ARGV[2])

return after_sweep(function(reply, backlog)
  local skus = redis.call('ZRANGEBYLEX', SKUS, '[' .. from, '+', 'LIMIT', 0, count + 1)
  append(reply, suspension or '', last_event_id(), skus[count + 1] or '')
  for i = 1, math.min(count, #skus) do
    local level = redis.call('HGET', LEVELS, skus[i])
    if level and backlog and level_of(skus[i]).held > 0 then
      return AGAIN
    elseif level then
      append(reply, skus[i], level)
    end
  end
end)
