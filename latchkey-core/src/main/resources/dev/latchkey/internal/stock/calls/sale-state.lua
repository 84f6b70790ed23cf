-- A sale's levels, orders and buyers' counts for the length of one call. Each is read at most once,
-- changed in memory, and written by commit() together with the events. Nothing is written before,
-- so an error leaves the sale as it was.
--
-- level    total, held, sold. After a recount the total may be below the other two together: that is a shortfall
-- record   a state's letter, and then the contents. An order that was cancelled before it arrived has none
-- contents buyer and cart. If it has been amended or partly refunded, also its revision, its first cart, the units
--          refunded, and those of them that were not restocked
-- cart     for each line a SKU and a quantity

-- include "sale.lua"
-- include "event-queue.lua"

-- The lines that one call expires. With a batch's own lines, this bounds the time of a call.
local SWEEP_LINES = 200

local levels, records, counts, carts = {}, {}, {}, {}
local spent_counts, new_holds, ended_holds = {}, {}, {}

-- The nils only preallocate: these tables are empty, and take one order without being resized.
local new_records, new_counts = { nil, nil }, { nil, nil }
local total_change, held_change, sold_change = 0, 0, 0

-- Returns false for an unknown SKU.
local function level_of(sku)
  local level = levels[sku]
  if level == nil then
    local stored = redis.call('HGET', LEVELS, sku)
    level = false
    if stored then
      local total, held, sold = string.match(stored, '^(%-?%d+)\255(%d+)\255(%d+)$')
      total, held, sold = tonumber(total), tonumber(held), tonumber(sold)
      level = { total = total, held = held, sold = sold, changed = false, free_before = total - held - sold }
    end
    levels[sku] = level
  end
  return level
end

-- Reads the records of ids[first] to ids[last]. Returns how many bytes they have.
local function read_records(ids, first, last)
  local stored, bytes = redis.call('HMGET', ORDERS, unpack(ids, first, last)), 0
  for i = 1, #stored do
    local record = stored[i]
    if record then
      local id = ids[first + i - 1]
      bytes, records[id] = bytes + #record, records[id] or record
    end
  end
  return bytes
end

-- Returns the state and the contents of an order that read_records has read, or nil.
local function order_of(id)
  local record = records[id]
  if record then
    return string.sub(record, 1, 1), string.sub(record, 3)
  end
end

local function count_of(key)
  local count = counts[key]
  if not count then
    count = tonumber(redis.call('HGET', BUYERS, key)) or 0
    counts[key] = count
  end
  return count
end

-- Returns a cart's lines. Their field "unknown" names the first SKU that the sale lacks, if any.
local function lines_of(cart)
  local lines = carts[cart]
  if not lines then
    lines = {}
    local from = 1
    while from < #cart do -- A plain find is many times quicker on long SKUs than a pattern.
      local sku_end = string.find(cart, SEP, from, true)
      local sku, quantity = string.sub(cart, from, sku_end - 1), string.match(cart, '^%d+', sku_end + 1)
      lines[#lines + 1] = { sku = sku, quantity = tonumber(quantity), level = level_of(sku) }
      if not levels[sku] and not lines.unknown then
        lines.unknown = sku
      end
      from = sku_end + #quantity + 2
    end
    carts[cart] = lines
  end
  return lines
end

local function split(text, separator)
  local fields, count, from, find, sub = {}, 0, 1, string.find, string.sub
  repeat
    local at = find(text, separator, from, true)
    count = count + 1
    fields[count], from = sub(text, from, at and at - 1), at and at + 1
  until not at
  return fields
end

-- Returns the first lines less the second, without those that come to zero.
local function difference(lines, less)
  local units, result = {}, {}
  for _, line in ipairs(less) do
    units[line.sku] = -line.quantity
  end
  for _, line in ipairs(lines) do
    units[line.sku] = (units[line.sku] or 0) + line.quantity
  end
  for _, each in ipairs({ lines, less }) do
    for _, line in ipairs(each) do
      if units[line.sku] ~= 0 then
        result[#result + 1], units[line.sku] = { sku = line.sku, quantity = units[line.sku], level = line.level }, 0
      end
    end
  end
  return result
end

-- Returns the buyer with the separator after it, and the lines less any refunded units. If there are such, the field "read"
-- has the number of lines that this took.
local function parse(contents)
  local at = string.find(contents, SEP, 1, true)
  local buyer, cart = string.sub(contents, 1, at), string.sub(contents, at + 1)
  if not string.find(cart, CHANGES, 1, true) then
    return buyer, lines_of(cart)
  end
  local fields = split(cart, CHANGES)
  local ordered, refunded = lines_of(fields[1]), lines_of(fields[4])
  local lines = difference(ordered, refunded)
  lines.read = #ordered + #refunded
  return buyer, lines
end

local function set_record(id, record)
  local n = #new_records
  records[id], new_records[n + 1], new_records[n + 2] = record, id, record
end

-- Moves an order, with its units and its buyer's allowance. "from" is nil for a new order.
-- LevelChange.java counts units in the same way.
local function move_lines(id, contents, buyer, lines, from, to, deadline)
  local held = (to == HELD and 1 or 0) - (from == HELD and 1 or 0)
  local sold = (to == SOLD and 1 or 0) - (from == SOLD and 1 or 0)
  for i = 1, #lines do
    local level, quantity = lines[i].level, lines[i].quantity
    level.held, level.sold, level.changed = level.held + held * quantity, level.sold + sold * quantity, true
    held_change, sold_change = held_change + held * quantity, sold_change + sold * quantity
    if held + sold ~= 0 then
      local key = buyer .. lines[i].sku
      local count, n = count_of(key) + (held + sold) * quantity, #new_counts
      counts[key] = count
      if count > 0 then
        new_counts[n + 1], new_counts[n + 2] = key, count == 1 and '1' or digits(count)
      else
        spent_counts[#spent_counts + 1] = key
      end
    end
  end
  if held > 0 then
    new_holds[id] = deadline
  elseif held < 0 then
    new_holds[id], ended_holds[#ended_holds + 1] = nil, id
  end
  set_record(id, to .. SEP .. contents)
end

-- As move_lines, for any order. Returns the work that it took, in lines.
local function move(id, contents, from, to, deadline)
  local buyer, lines = parse(contents)
  move_lines(id, contents, buyer, lines, from, to, deadline)
  return (lines.read or #lines) + math.floor(#contents / BYTES_PER_LINE)
end

local function expire(id, contents)
  queue_event('expired', id, contents)
  return move(id, contents, HELD, EXPIRED)
end

-- Returns the state and the contents of an order that read_records has read, and the work in lines that it
-- took to expire it first, if its time is up.
local function expire_if_due(id)
  local state, contents = order_of(id)
  local deadline = state == HELD and not suspension and not new_holds[id] and redis.call('ZSCORE', HOLDS, id)
  if deadline and tonumber(deadline) <= now_millis() then
    return EXPIRED, contents, expire(id, contents)
  end
  return state, contents, 0
end

-- Expires a bounded part of the holds that are due. Returns whether some may be left.
local function sweep()
  if units_held == '0' or suspension then
    return false
  end
  local due = redis.call('ZRANGEBYSCORE', HOLDS, '-inf', digits(now_millis()), 'LIMIT', '0', digits(SWEEP_LINES))
  local lines = 0
  for i = 1, #due do
    read_records(due, i, i)
    local state, contents = order_of(due[i])
    if state == HELD then
      lines = lines + expire(due[i], contents)
    else
      lines, ended_holds[#ended_holds + 1] = lines + 1, due[i] -- A deadline without a held order: someone edited the keys.
    end
    if lines >= SWEEP_LINES then
      return true
    end
  end
  return false
end

local function write(command, key, values)
  if #values > 0 then
    redis.call(command, key, unpack(values))
    wrote = true
  end
end

local function add_to_sum(field, change)
  if change ~= 0 then
    redis.call('HINCRBY', META, field, change == 1 and '1' or digits(change))
  end
end

-- Redis keeps a small hash as a list and scans it for each field, which would halve the rate at which a
-- sale of a hundred units refuses the rush. Writing one long value converts it to a hash table for good.
local function make_tables(...)
  for _, key in ipairs({ ... }) do
    redis.call('HSET', key, SEP, string.rep(' ', 1024))
    redis.call('HDEL', key, SEP)
  end
end

-- Keeps the index of the SKUs that have no unit available, its size in META, and the sum of the shortfalls. A new level has
-- no "free_before". While META lacks the size, sold-out.lua has yet to begin the index.
local function write_sold_out(skus)
  local entering, leaving, shortfall = {}, {}, 0
  for _, sku in ipairs(skus) do
    local level = levels[sku]
    local free, before = level.total - level.held - level.sold, level.free_before or 1
    shortfall, level.free_before = shortfall + math.min(before, 0) - math.min(free, 0), free
    if free > 0 then
      leaving[#leaving + 1] = sku
    else
      append(entering, '0', sku)
    end
  end
  local added = (#entering > 0 and redis.call('ZADD', SOLD_OUT, unpack(entering)) or 0)
    - (#leaving > 0 and redis.call('ZREM', SOLD_OUT, unpack(leaving)) or 0)
  add_to_sum('sold_out', added * redis.call('HEXISTS', META, 'sold_out'))
  add_to_sum('shortfall', shortfall)
end

local function write_changes()
  write('HSET', ORDERS, new_records)
  if #new_records > 0 then
    expect_part('O')
  end
  local values, n, at_zero = { nil, nil }, 0, nil
  for sku, level in pairs(levels) do
    if level and level.changed then
      values[n + 1], values[n + 2], n = sku, string.format('%d\255%d\255%d', level.total, level.held, level.sold), n + 2
      if level.total <= level.held + level.sold or (level.free_before or 1) <= 0 then
        at_zero = at_zero or {}
        at_zero[#at_zero + 1] = sku
      end
    end
  end
  write('HSET', LEVELS, values)
  if at_zero then
    write_sold_out(at_zero)
  end
  if n > 0 then
    expect_part('L')
  end
  write('HSET', BUYERS, new_counts)
  if #new_counts > 0 and units_held == '0' and units_sold == '0' then -- The first units are taken, so BUYERS is new.
    make_tables(META, ORDERS, BUYERS, LEVELS)
  end
  if #spent_counts > 0 then
    values = {}
    for _, key in ipairs(spent_counts) do
      values[#values + 1] = counts[key] <= 0 and key or nil
    end
    write('HDEL', BUYERS, values)
  end
  if next(new_holds) then
    values = {}
    for id, deadline in pairs(new_holds) do
      append(values, deadline, id)
    end
    write('ZADD', HOLDS, values)
  end
  add_to_sum('total', total_change)
  add_to_sum('held', held_change)
  add_to_sum('sold', sold_change)
  write_events()
end

-- At maxmemory, Redis refuses a script only if its first write can grow the data. So either all of
-- this is written or none is. The ZREM comes first, so a call that ends a hold works on a full Redis.
local function commit()
  write('ZREM', HOLDS, ended_holds)
  if #new_events > 0 then
    write_changes()
  end
end
