-- Decides a batch of requests on one sale, in order, and writes once.
-- OrderCommand.java encodes the requests, OrderRequest.java reads the answers, and OrderDispatcher.java defines
-- MAX_TOTAL.
--
-- KEYS  see sale.lua
-- ARGV  three for each request: its id, its buyer with a separator or "", and one of these actions
--         "buy" and the cart
--         "reserve", the hold in ms and the cart
--         "confirm" | "cancel" | "refund"
--         "adjust", SKU and delta
-- ->    one string for each request:
--         "!"  there is no such sale
--         "?"  and a reason: the sale is suspended
--         "+"  nothing was done: expired holds or other requests come first, so send it again
--         else a status, the order's state or "-", "r" for a repeat or "-", and the SKU at fault
--       statuses: a accepted, i id reused, e expired, w wrong state, o unknown order, n not open,
--         u unknown SKU, s sold out, b buyer limit, t total limit

-- include "../calls/sale-state.lua"

-- The client cannot know how many lines a confirm, cancel or refund moves, so the script bounds those.
local MAX_MOVED_LINES = 200

-- In a rush most ids are new. As long as no record has been found, this many are looked up at once.
local IDS_AT_ONCE = 32

local answers = {}
if not sale_exists or suspension then
  for i = 1, #ARGV / 3 do
    answers[i] = suspension and '?' .. suspension or '!'
  end
  return answers
end

local limit, opens, closes = string.match(sale_rules, '^(%d*)\255(%d*)\255(%d*)$')
limit, opens, closes = tonumber(limit), tonumber(opens), tonumber(closes)
local is_open = sale_status == 'open'
  and (not opens or now_millis() >= opens)
  and (not closes or now_millis() < closes)
local backlog = sweep()
local moved_lines = 0
local adjustments = {}

-- Returns an order's state and contents. With a backlog it may be an expired hold that the sweep has not reached.
local function current(id)
  if not backlog then
    return order_of(id)
  end
  local state, contents, lines = expire_if_due(id)
  moved_lines = moved_lines + lines
  return state, contents
end

-- Refuses a request that lacks this many units. If the backlog of expired holds could supply them, it defers
-- the request instead.
local function refuse_or_defer(status, sku, level, lacking)
  return backlog and lacking <= level.held and '+' or status .. '--' .. sku
end

-- Returns why a new order cannot be taken, or nil.
local function refusal(buyer, lines)
  if not is_open then
    return 'n--'
  elseif lines.unknown then
    return 'u--' .. lines.unknown
  end
  for i = 1, #lines do
    local line = lines[i]
    local level = line.level
    local lacking = line.quantity - (level.total - level.held - level.sold)
    if lacking > 0 then
      line.sold_out = not backlog and line.sold_out or refuse_or_defer('s', line.sku, level, lacking)
      return line.sold_out
    end
  end
  for i = 1, limit and #lines or 0 do
    local line = lines[i]
    local over = count_of(buyer .. line.sku) + line.quantity - limit
    if over > 0 then
      return refuse_or_defer('b', line.sku, line.level, line.quantity > limit and math.huge or over)
    end
  end
end

-- A buy or a reserve.
local function place(id, buyer, action)
  if records[id] then
    local state, earlier = current(id)
    if earlier ~= '' and earlier ~= buyer .. action.cart then
      return 'i' .. state .. '-'
    end
    local status = (state == HELD or state == SOLD) and 'a' or state == EXPIRED and 'e' or 'w'
    return status .. state .. (earlier == '' and '-' or 'r')
  end
  local refused = refusal(buyer, action.lines)
  if refused then
    return refused
  end
  local contents = buyer .. action.cart
  if action.hold_millis then
    local deadline = digits(now_millis() + action.hold_millis)
    move_lines(id, contents, buyer, action.lines, nil, HELD, deadline)
    queue_event('reserved', id, deadline .. SEP .. contents)
    return 'aH-'
  end
  move_lines(id, contents, buyer, action.lines, nil, SOLD)
  queue_event('bought', id, contents)
  return 'aS-'
end

-- A confirm, cancel or refund: moves an order from one state to the next.
local function transition(id, from, to, event)
  local state, contents = current(id)
  if state == from then
    moved_lines = moved_lines + move(id, contents, from, to)
    queue_event(event, id, contents)
    return 'a' .. to .. '-'
  elseif state == to then
    return 'a' .. to .. 'r'
  elseif state then
    return (state == EXPIRED and 'e' or 'w') .. state .. '-'
  elseif to == CANCELLED then
    set_record(id, CANCELLED)
    queue_event('cancelled-early', id, '')
    return 'aC-'
  end
  return 'o--'
end

local function adjust(id, data)
  local earlier = adjustments[id] or redis.call('HGET', ADJUSTMENTS, id)
  if earlier then
    return earlier == data and 'a-r' or 'i--'
  end
  local sku, delta = string.match(data, '^(.+)\255(.+)$')
  local level = level_of(sku)
  if not level then
    return 'u--' .. sku
  elseif level.total + delta < level.held + level.sold then
    return refuse_or_defer('s', sku, level, level.held + level.sold - level.total - delta)
  elseif level.total + delta > MAX_TOTAL then
    return 't--' .. sku
  end
  level.total, level.changed, total_change = level.total + delta, true, total_change + delta
  adjustments[id] = data
  queue_event('adjusted', id, data)
  return 'a--'
end

-- In a rush most requests differ only in their id and buyer, so each action is read once.
local actions = {}
local function read_action(text)
  local verb, data = string.match(text, '^(%a+)\255?(.*)$')
  local hold_millis, cart = nil, verb == 'buy' and data
  if verb == 'reserve' then
    hold_millis, cart = string.match(data, '^(%d+)\255(.+)$')
  end
  local action = { verb = verb, data = data, hold_millis = hold_millis, cart = cart, lines = cart and lines_of(cart) }
  actions[text] = action
  return action
end

local function decide(id, action)
  if action.verb == 'confirm' then
    return transition(id, HELD, SOLD, 'confirmed')
  elseif action.verb == 'cancel' then
    return transition(id, HELD, CANCELLED, 'cancelled')
  elseif action.verb == 'refund' then
    return transition(id, SOLD, REFUNDED, 'refunded')
  end
  return adjust(id, action.data)
end

local ARGV, ids = ARGV, {} -- A local is quicker to reach than a global.
for i = 1, #ARGV / 3 do
  ids[i] = ARGV[3 * i - 2]
end
local read_to, bytes_read = 0, 0
for i = 1, #ids do
  if moved_lines >= MAX_MOVED_LINES or (i > read_to and bytes_read >= MAX_READ_BYTES) then
    answers[i] = '+'
  else
    if i > read_to then
      read_to = math.min(#ids, read_to + (i > 1 and bytes_read == 0 and IDS_AT_ONCE or READ_AT_ONCE))
      bytes_read = bytes_read + read_records(ids, i, read_to)
    end
    local action = actions[ARGV[3 * i]] or read_action(ARGV[3 * i])
    answers[i] = action.cart and place(ids[i], ARGV[3 * i - 1], action) or decide(ids[i], action)
  end
end
commit()
for id, data in pairs(adjustments) do
  redis.call('HSET', ADJUSTMENTS, id, data)
  expect_part('A')
end
return answers
