-- What every script of a sale starts with: its keys, its settings, and the first value of a reply.

local META, LEVELS, SKUS, ORDERS, BUYERS, HOLDS, ADJUSTMENTS, EVENTS = unpack(KEYS)

-- Joins the fields of a stored value. It never occurs in UTF-8.
local SEP = '\255'

local NO_SALE, OK, AGAIN = 0, 1, 2

-- An order takes from a few bytes to 80 kB, and its size shows only once it is read. So orders and
-- events are read a few at a time, and a call reads no more once it has this many bytes.
local READ_AT_ONCE, MAX_READ_BYTES = 8, 128 * 1024

local sale_id, sale_status, sale_rules, units_held, units_sold =
  unpack(redis.call('HMGET', META, 'id', 'status', 'rules', 'held', 'sold'))
local sale_exists = sale_id and sale_status ~= 'rebuilding'

local function add_event(kind, subject, data)
  redis.call('XADD', EVENTS, '*', 'type', kind, 'subject', subject, 'data', data)
end

local function last_event_id()
  return redis.call('XREVRANGE', EVENTS, '+', '-', 'COUNT', '1')[1][1]
end

local function append(list, ...)
  local n = #list
  for i = 1, select('#', ...) do
    list[n + i] = select(i, ...)
  end
end

-- Appends a stream entry to a reply: id, type, subject, data.
local function append_event(reply, entry)
  local fields = entry[2]
  append(reply, entry[1], fields[2], fields[4], fields[6])
end
