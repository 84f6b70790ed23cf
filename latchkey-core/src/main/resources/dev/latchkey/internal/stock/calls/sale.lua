-- What every script of a sale starts with: its keys, its settings, the writing of events, and the check
-- that the sale has lost nothing.
--
-- KEYS  as bound below, from SaleKeys.java
--
-- SaleScripts.java defines these constants:
--   NO_SALE, OK, AGAIN, SUSPENDED, CURSOR_GONE   the first value of a reply
--   HELD, SOLD and so on                         the stored letter of each OrderState
--   STEP, BYTES_PER_LINE, SMALL_GROUP, PACK, PACK_SIZE, HINT_MILLIS, CHANGES_CHANNEL
-- include "/dev/latchkey/internal/redis/clock.lua"
local META, LEVELS, SKUS, ORDERS, BUYERS, HOLDS, ADJUSTMENTS, EVENTS, GONE,
  NOTES, GROUPS, SOLD_OUT, LINGERING, CHECKPOINT, ENDED = unpack(KEYS)

-- SEP joins the fields of a stored value. CHANGES comes before each part of an order's changes, and DETAIL before what
-- an event says beyond its order. PART and RUN divide a pack; see event-queue.lua. None of them occurs in UTF-8.
local SEP, CHANGES, DETAIL, PART, RUN = '\255', '\254', '\253', '\252', '\251'

-- An order takes from a few bytes to 400 kB, and its size shows only once it is read. So orders and
-- events are read a few at a time, and a call reads no more once it has this many bytes.
local READ_AT_ONCE, MAX_READ_BYTES = 8, 128 * 1024

local sale_id, sale_status, sale_rules, units_held, units_sold, last_server, epochs, parts, suspension, hinted, trimmed,
  packed = unpack(redis.call('HMGET', META,
    'id', 'status', 'rules', 'held', 'sold', 'server', 'epochs', 'parts', 'suspended', 'hinted', 'trimmed', 'packed'))
local status_before, recovery = false, false
if suspension or sale_status ~= 'open' then
  status_before, recovery = unpack(redis.call('HMGET', META, 'status_before', 'recovery'))
end
-- A sale that a recovery is rebuilding from nothing counts as missing. While a sale is suspended, the
-- operator's status is in "status_before".
local sale_exists = sale_id and (suspension or sale_status ~= 'rebuilding')
sale_status = suspension and status_before or sale_status

local buyer_limit, opens, closes, retention = string.match(sale_rules or '', '^(%d*)\255(%d*)\255(%d*)\255?(%d*)$')
retention = retention ~= '' and tonumber(retention)

-- The number of the last event, or 0 if the stream is missing. Once the retention has removed anything, the stream starts
-- with the anchor: the last event that it has dealt with. "units_retired" are the sold units of orders that have left.
-- "packed" is how many more events than entries the stream has. A sale of release 0.1.0 lacks it, and gets no packs.
local sequence, anchor, units_retired = redis.call('XLEN', EVENTS), false, '0'
if packed and sequence > 0 then
  sequence = sequence + packed
end
if trimmed then
  anchor, units_retired = unpack(redis.call('HMGET', META, 'anchor', 'retired'))
  sequence, units_retired = sequence > 0 and sequence + trimmed or 0, units_retired or '0'
end

-- Tells the clients that watch this sale to look at it. It is a pcall since an ACL may deny the channel.
local function hint()
  redis.pcall('PUBLISH', CHANGES_CHANNEL, string.match(META, ':sale:meta:(.*)$'))
end

-- Events cause at most one hint in HINT_MILLIS, so SaleMonitor checks once more when that time is up.
local function add_event(kind, subject, data)
  local id = redis.call('XADD', EVENTS, '*', 'type', kind, 'subject', subject, 'data', data)
  sequence = sequence + 1
  if not changed_data then
    changed_data = true
    local millis = string.match(id, '^%d+')
    if math.abs(millis - (hinted or 0)) >= HINT_MILLIS then
      redis.call('HSET', META, 'hinted', millis)
      hint()
    end
  end
  return id
end

local function last_event_id()
  return sequence == 0 and '0-0' or redis.call('XREVRANGE', EVENTS, '+', '-', 'COUNT', '1')[1][1]
end

local function append(list, ...)
  local n = #list
  for i = 1, select('#', ...) do
    list[n + i] = select(i, ...)
  end
end

-- At maxmemory, Redis refuses a write that adds data only if the script has not yet run any write command.
-- This write changes nothing, and lets the later ones through.
local function write_even_if_full()
  redis.call('HDEL', META, '')
end

-- include "history.lua"
