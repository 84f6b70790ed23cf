-- Decides a batch of requests on one sale, in order, and writes once.
-- OrderCommand.java encodes the requests, OrderRequest.java reads the answers, and OrderDispatcher.java defines
-- MAX_TOTAL.
--
-- KEYS  see sale.lua
-- ARGV  three columns, each with a MessagePack string for each request: the ids, the buyers or "", and the actions. An action is
--       false if it is the same as the one before, and else one of
--         "buy" and the cart
--         "reserve", the hold in ms and the cart
--         one of those in later-calls.lua
-- ->    one string, with an answer and a separator for each request:
--         "!"  there is no such sale
--         "?"  and a reason: the sale is suspended
--         "+"  nothing was done: expired holds or other requests come first, so send it again
--         "~"  and the greatest age in ms that the sale allows a call: nothing was done, since this one may be older
--         else a status, the order's state or "-", "r" for a repeat or "-", the deadline and a space if the order is
--              held, and the SKU at fault
--       statuses: a accepted, i id reused, e expired, w wrong state, o unknown order, n not open,
--         u unknown SKU, s sold out, b buyer limit, t total limit, r refund limit

-- include "../calls/sale-state.lua"
-- include "../retention/trim.lua"

-- The client cannot know how many lines a call on an existing order moves, or how large a limit group is, so the script
-- bounds that work.
local MAX_MOVED_LINES = 200

-- In a rush most ids are new. As long as no record has been found, this many are looked up at once.
local IDS_AT_ONCE = 32

local DEFERRED = '+'

if ARGV[1] == '' then -- Every request has timed out meanwhile.
  return {}
end

-- A few long arguments and one answer cost Redis and the client far less than several for each request.
local ids, buyers, actions = { cmsgpack.unpack(ARGV[1]) }, { cmsgpack.unpack(ARGV[2]) }, { cmsgpack.unpack(ARGV[3]) }

local refusal = suspension and '?' .. suspension or not sale_exists and '!'
if not refusal and (retention or trimmed) then
  -- The sale may have forgotten an earlier copy of an old call. The anchor counts if the retention used to be shorter; it is
  -- a second old at least, unless the clock has gone back. A client that has no time to give learns one from the reply.
  local forgotten = math.max(retention and now_millis() - retention or 0,
    anchor and math.min(string.match(anchor, '^%d+') + 0, now_millis() - 1000) or 0)
  refusal = (tonumber(string.match(server_flags, '%d+$')) or 0) <= forgotten and '~' .. digits(now_millis() - forgotten)
end
if refusal then
  return { string.rep(refusal .. SEP, #ids) }
end

local limit = tonumber(buyer_limit)
local has_opened = sale_status == 'open' and (opens == '' or now_millis() >= tonumber(opens))
local is_open = has_opened and (closes == '' or now_millis() < tonumber(closes))
if trim then
  trim(true)
end
local backlog = sweep()
local moved_lines = 0

-- include "group-limits.lua"

-- Returns the status and the SKU if the stock or a limit does not allow these lines, or else nil. Where the backlog of
-- expired holds could change that, the status is DEFERRED. A line that gives units back has a negative quantity.
local function shortage(buyer, lines)
  for i = 1, #lines do
    local line = lines[i]
    local level = line.level
    local lacking = line.quantity - (level.total - level.held - level.sold)
    if lacking > 0 and line.quantity > 0 then
      return backlog and lacking <= level.held and DEFERRED or 's', line.sku
    end
  end
  for i = 1, limit and #lines or 0 do
    local line = lines[i]
    local over = count_of(buyer .. line.sku) + line.quantity - limit
    if over > 0 and line.quantity > 0 then
      return backlog and line.quantity <= limit and over <= line.level.held and DEFERRED or 'b', line.sku
    end
  end
  if group_shortage then
    return group_shortage(buyer, lines)
  end
end

-- A buy or a reserve of a new id.
local function place(id, buyer, action)
  local lines, owner = action.lines, buyer .. SEP
  if not is_open then
    return 'n--'
  elseif lines.unknown then
    return 'u--' .. lines.unknown
  end
  local status, sku = shortage(owner, lines)
  if status then
    local answer = status == DEFERRED and status or status .. '--' .. sku
    action.sold_out = status == 's' and #lines == 1 and answer
    return answer
  end
  move_lines(id, owner .. action.cart, owner, lines, nil, action.deadline and HELD or SOLD, action.deadline)
  queue_under(action.heading, id, buyer)
  return action.accepted
end

-- An action that makes an order has a "cart". If one line and the sale's own limit decide it, it has that as its "only" one.
local function read_action(text)
  local verb, cart = string.match(text, '^(%a+)\255?(.*)$')
  local deadline = false
  if verb == 'reserve' then
    deadline, cart = string.match(cart, '^(%d+)\255(.+)$')
    deadline = digits(now_millis() + deadline)
  elseif verb ~= 'buy' then
    return { verb = verb, data = cart }
  end
  local lines = lines_of(cart)
  local level = is_open and #lines == 1 and not group_shortage and lines[1].level
  return { cart = cart, lines = lines, deadline = deadline, sold_out = false,
    only = level and level.held + level.sold < level.total and lines[1],
    heading = heading_of(deadline and 'reserved' or 'bought', deadline and deadline .. SEP or '', SEP .. cart),
    accepted = deadline and 'aH-' .. deadline .. ' ' or 'aS-' }
end

-- In a rush most requests differ only in their id and buyer, so each action is read once, and the buyers' counts together.
local keys, stored_counts, has_later_call = {}, nil, false
do
  local action_by_text, ending, has_counts = {}, nil, false
  for i = 1, #ids do
    local text = actions[i]
    if text then
      local action = action_by_text[text] or read_action(text)
      action_by_text[text], actions[i], ending = action, action, action.only and SEP .. action.only.sku
      has_counts, has_later_call = has_counts or ending, has_later_call or action.verb
    end
    keys[i] = ending and buyers[i] .. ending or ''
  end
  stored_counts = has_counts and redis.call('HMGET', BUYERS, unpack(keys))
end

local answers, read_to, bytes_read, calls, write_notes = {}, 0, 0, nil, nil
local action, cart, level, quantity, deadline, record_start, record_end
local most = limit or MAX_TOTAL
for i = 1, #ids do
  if actions[i] then
    action = actions[i]
    cart, level, deadline = action.cart, action.only and action.only.level, action.deadline
    if level then
      quantity, record_start, record_end = action.only.quantity, (deadline and HELD or SOLD) .. SEP, SEP .. cart
    end
  end
  if i > read_to and bytes_read < MAX_READ_BYTES and moved_lines < MAX_MOVED_LINES then
    read_to = math.min(#ids, read_to + ((i > 1 or not has_later_call) and bytes_read == 0 and IDS_AT_ONCE or READ_AT_ONCE))
    bytes_read = bytes_read + read_records(ids, i, read_to)
  end
  local id = ids[i]
  if i > read_to or moved_lines >= MAX_MOVED_LINES then
    answers[i] = DEFERRED
  elseif records[id] or not cart then
    if not calls then -- Lua makes a script's functions anew for each call, so a batch of new orders is spared these.
-- include "later-calls.lua"
    end
    answers[i] = cart and calls.place_again(id, buyers[i] .. SEP, cart) or calls[action.verb](id, action.data)
  elseif not level then
    answers[i] = not calls and action.sold_out or place(id, buyers[i], action) -- Only a later call gives units back.
  else
    local buyer, key = buyers[i], keys[i]
    local count = (counts[key] or stored_counts[i] or 0) + quantity
    if count > most or level.held + level.sold + quantity > level.total then
      counts[key] = count - quantity
      answers[i] = place(id, buyer, action)
    else
      -- The usual order is placed here as place() would, which takes twice as long over its loops and calls.
      if deadline then
        level.held, held_change, new_holds[id] = level.held + quantity, held_change + quantity, deadline
      else
        level.sold, sold_change = level.sold + quantity, sold_change + quantity
      end
      local record, r, c = record_start .. buyer .. record_end, #new_records, #new_counts
      records[id], new_records[r + 1], new_records[r + 2] = record, id, record
      counts[key], new_counts[c + 1], new_counts[c + 2] = count, key, count == 1 and '1' or digits(count)
      level.changed, answers[i] = true, action.accepted
      queue_under(action.heading, id, buyer)
    end
  end
end
commit()
if write_notes then
  write_notes()
end
answers[#answers + 1] = ''
return { table.concat(answers, SEP) }
