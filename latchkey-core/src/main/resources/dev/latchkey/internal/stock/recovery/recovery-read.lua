-- Reads whatever is left of a sale, for a recovery. Any of its keys may be missing.
--
-- KEYS  see sale.lua
-- ARGV  "state", the ledger's last event
--         -> OK, exists (1 or 0), sale id, revision, suspended (1 or 0), since when or else the time,
--            status and rules, each "" if lost or possibly older than the ledger's,
--            first event or "" if the events or the checkpoint are lost,
--            has the ledger's event (1 or 0), when an earlier sale of the name was purged in µs or 0,
--            events known to have existed, how many of those are accounted for, keys missing (1 or 0),
--            the units held or sold if both the orders and the events are lost,
--            the events that recoveries have not found since the sale was last opened,
--            META is whole (1 or 0), ORDERS is whole (1 or 0), the anchor before this recovery or "",
--            the furthest event at which a ledger has been seen, one has been seen at the ledger's event (1 or 0),
--            confirmIfAvailable is in use (1 or 0), when its last suspension ended in µs or 0,
--            it may have had a recovery before (1 or 0)
--       "events", the event to start from, or "-" for the first after the anchor
--         -> OK, the next event or "", and the slices
--       "orders" | "levels" | "adjustments" | "notes" | "groups", HSCAN cursor
--         -> OK, next cursor, and for each: field, value, and for an order its deadline or ""
-- include "../calls/sale.lua"
-- include "../calls/paging.lua"
-- include "../calls/event-ranges.lua"
-- include "usable-events.lua"
local verb, from = ARGV[1], ARGV[2]

local function flag(condition)
  return condition and 1 or 0
end

-- Returns whether a ledger has been seen at this event, which shows that META is no older than that, and the furthest
-- event at which one has.
local function seen_ledgers(event_id)
  local fields, is_seen, furthest = redis.call('HGETALL', META), event_id == '0-0', '0-0'
  for i = 1, #fields, 2 do
    local reached = string.find(fields[i], '^advanced:') and string.match(fields[i + 1], ' (.*)$')
    is_seen, furthest = is_seen or reached == event_id, later_event(reached, furthest)
  end
  return is_seen, furthest
end

local reply = { OK }
if verb == 'state' then
  local revision, since, purged, known, kept, retelling, recounting, unrecovered = unpack(redis.call('HMGET', META,
    'revision', 'since', 'purged', 'known', 'kept', 'retelling', 'recounting', 'unrecovered'))
  local gone_purged, gone_known = read_gone()
  local has_meta = sale_exists and not string.find(parts, 'M', 1, true)
  local first = sale_exists and not retelling and first_usable_event()
  local is_seen, furthest = seen_ledgers(from)
  append(reply, flag(sale_exists), sale_id or '', revision or '', flag(suspension), tonumber(since) or now_millis())
  local has_rules = has_meta and (first or is_seen)
  append(reply, has_meta and sale_status or '', has_rules and sale_rules or '', first or '')
  append(reply, flag(first and has_event(from)), tonumber(purged) or gone_purged)
  append(reply, tonumber(known) or gone_known or 0, tonumber(kept) or first and sequence or 0)
  local has_orders = redis.call('EXISTS', ORDERS) == 1 or (has_meta and not string.find(parts, 'O', 1, true))
  local has_no_orders = sale_exists and not recovery and not first and not has_orders
  append(reply, flag(missing or recounting), has_no_orders and units_held + units_sold or 0, tonumber(unrecovered) or 0)
  local anchor_before, revives, accepted = unpack(redis.call('HMGET', META, 'anchor_before', 'revives', 'accepted'))
  append(reply, flag(has_meta), flag(has_orders), sale_exists and (anchor_before or anchor) or '')
  append(reply, furthest, flag(is_seen and sale_exists), flag(revives), tonumber(accepted) or (has_meta and 0 or now_micros()))
  append(reply, flag(not has_meta or redis.call('HEXISTS', META, 'last_recovery') == 1))
  append(reply, tonumber(redis.call('HGET', META, 'horizon')) or 0)
elseif verb == 'events' then
  append_range(reply, from == '-' and anchor and '(' .. anchor or from, '+', STEP)
else
  local key = ({ orders = ORDERS, levels = LEVELS, adjustments = ADJUSTMENTS, notes = NOTES, groups = GROUPS })[verb]
  reply[2] = from
  scan_hash(key, reply, 2, STEP, function(field, value)
    append(reply, field, value)
    reply[#reply + 1] = key == ORDERS and (redis.call('ZSCORE', HOLDS, field) or '') or nil
  end)
end
return reply
