-- Reads whatever is left of a sale, for a recovery. Any of its keys may be missing.
--
-- KEYS  see sale.lua
-- ARGV  "state", the ledger's last event
--         -> OK, exists (1 or 0), sale id, revision, suspended (1 or 0), since when or else the time,
--            status and rules, each "" if lost or possibly older than the ledger's,
--            first event or "" if the events are lost,
--            has the ledger's event (1 or 0), when an earlier sale of the name was purged in µs or 0,
--            events known to have existed, how many of those are accounted for, keys missing (1 or 0),
--            the units held or sold if both the orders and the events are lost,
--            the events that recoveries have not found since the sale was last opened
--       "events", the event to start from
--         -> OK, the next event or "", and for each: id, type, subject, data
--       "orders" | "levels" | "adjustments", HSCAN cursor
--         -> OK, next cursor, and for each: field, value, and for an order its deadline or ""
-- include "../calls/sale.lua"
-- include "../calls/paging.lua"
local verb, from = ARGV[1], ARGV[2]

local function flag(condition)
  return condition and 1 or 0
end

-- Returns whether a ledger has been seen at this event, which shows that META is no older than that.
local function has_seen_ledger_at(event_id)
  local fields = redis.call('HGETALL', META)
  for i = 1, #fields, 2 do
    if string.find(fields[i], '^advanced:') and string.match(fields[i + 1], ' (.*)$') == event_id then
      return true
    end
  end
  return event_id == '0-0'
end

local reply = { OK }
if verb == 'state' then
  local revision, since, purged, known, kept, retelling, recounting, unrecovered = unpack(redis.call('HMGET', META,
    'revision', 'since', 'purged', 'known', 'kept', 'retelling', 'recounting', 'unrecovered'))
  local gone_purged, gone_known = read_gone()
  local has_meta = sale_exists and not string.find(parts, 'M', 1, true)
  local first = sale_exists and not retelling and redis.call('XRANGE', EVENTS, '-', '+', 'COUNT', '1')[1]
  append(reply, flag(sale_exists), sale_id or '', revision or '', flag(suspension), tonumber(since) or now_millis())
  local has_rules = has_meta and (first or has_seen_ledger_at(from))
  append(reply, has_meta and sale_status or '', has_rules and sale_rules or '', first and first[1] or '')
  append(reply, flag(first and #redis.call('XRANGE', EVENTS, from, from) > 0), tonumber(purged) or gone_purged)
  append(reply, tonumber(known) or gone_known or 0, tonumber(kept) or first and sequence or 0)
  local has_no_orders = sale_exists and not recovery and sequence == 0 and redis.call('EXISTS', ORDERS) == 0
  append(reply, flag(missing or recounting), has_no_orders and units_held + units_sold or 0, tonumber(unrecovered) or 0)
elseif verb == 'events' then
  local entries, next_id = read_range('XRANGE', from, '+', STEP)
  append(reply, next_id)
  for _, entry in ipairs(entries) do
    append_event(reply, entry)
  end
else
  local key = verb == 'orders' and ORDERS or verb == 'levels' and LEVELS or ADJUSTMENTS
  reply[2] = from
  scan_hash(key, reply, 2, STEP, function(field, value)
    append(reply, field, value)
    reply[#reply + 1] = key == ORDERS and (redis.call('ZSCORE', HOLDS, field) or '') or nil
  end)
end
return reply
