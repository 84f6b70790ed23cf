-- The steps of writing a lost sale back. Its SKUs come through load.lua.
--
-- KEYS  see sale.lua
-- ARGV  the rebuild's id, which becomes the sale id, and then one of
--         "begin", rules                                   -> OK, and 1, or 0 if the sale exists
--         "orders", each: id, state, deadline, contents    -> OK, and a SKU if one falls short
--         "adjustments", each: id, SKU and delta           -> OK
--         "end"                                            -> OK, number of events, the last event
--         "finish"                                         -> OK
-- ->    NO_SALE if another rebuild has begun since

-- include "book.lua"
-- include "found.lua"

local id, step = ARGV[1], ARGV[2]

local function restore(order_id, state, deadline, contents)
  read_records({ order_id }, 1, 1)
  if records[order_id] then
    return
  elseif contents == '' then
    set_record(order_id, CANCELLED)
    return note('cancelled-early', order_id, '')
  end
  local _, lines = parse(contents)
  local takes_units = state == HELD or state == SOLD
  for _, line in ipairs(lines) do
    local level = line.level
    if not level or (takes_units and line.quantity > level.total - level.held - level.sold) then
      return line.sku
    end
  end
  move(order_id, contents, nil, state, deadline)
  note('restored', order_id, state .. SEP .. deadline .. SEP .. contents)
end

if step == 'begin' then
  if id ~= sale_id then
    if sale_exists then
      return { OK, 0 }
    end
    found_sale(id, 'rebuilding', ARGV[3])
    add_event('status', '', 'paused')
  end
  return { OK, 1 }
elseif id ~= sale_id then
  return { NO_SALE }
end

local reply = { OK }
if step == 'orders' then
  for i = 3, #ARGV, 4 do
    local short_sku = restore(ARGV[i], ARGV[i + 1], ARGV[i + 2], ARGV[i + 3])
    if short_sku then
      return { OK, short_sku }
    end
  end
  commit()
elseif step == 'adjustments' then
  redis.call('HSET', ADJUSTMENTS, unpack(ARGV, 3))
elseif step == 'end' then
  append(reply, redis.call('XLEN', EVENTS))
  append_event(reply, redis.call('XREVRANGE', EVENTS, '+', '-', 'COUNT', 1)[1])
elseif not sale_exists then
  redis.call('HSET', META, 'status', 'paused')
end
return reply
