-- What a ledger tells Redis about a sale. META has these fields for each ledger's group:
--
--   ledger:GROUP     "ahead EVENT" if its last event is one that Redis lacks; else the stamp of the
--                    last suspension during which it found that Redis has all its events, or 0
--   advanced:GROUP   when it last moved on, and to which event
--   stalled:GROUP    the revision at which it last failed to move on, and why
--
-- META also has "recovered:EVENT" for each last event of a ledger that a recovery has dealt with.
--
-- KEYS  see sale.lua
-- ARGV  group, and then one of
--         "join"                             holds up a purge from the first event on
--         "at", event id                     it has applied this event and no later one
--         "ahead", event id, differs (1/0)   it has applied an event that Redis lacks, or has with other content
--         "has", last event, first event     as "ahead", if the sale began with the first and lacks the last
--         "stalled", revision and reason
--         "state"                            -> OK, the field "stalled", ms since it moved on, the time in ms
--         "origin"                           -> OK, the sale's first event or "", its anchor or "",
--                                               whether the anchor and the checkpoint are there (1/0), the server
--         "first-events", order ids          -> OK, and for each that is in LINGERING: id, its first event
-- ->    NO_SALE or OK
-- include "../calls/sale.lua"
-- include "../calls/event-ranges.lua"
-- include "../events/groups.lua"
-- include "../admin/end-suspension.lua"
local group, verb, event_id = ARGV[1], ARGV[2], ARGV[3]

local function set(name, value)
  if not lacks_meta and redis.call('HGET', META, name .. ':' .. group) ~= value then
    write_even_if_full()
    redis.call('HSET', META, name .. ':' .. group, value)
  end
end

local function get(name)
  return redis.call('HGET', META, name .. ':' .. group)
end

local function has_place(id)
  return id == '0-0' or has_event(id)
end

-- CHECKPOINT stands in for a META that is lost.
local anchor = anchor or missing and redis.call('HGET', CHECKPOINT, 'sanchor')

local function first_event()
  if anchor then
    return redis.call('HGET', META, 'first') or redis.call('HGET', CHECKPOINT, 'sfirst')
  end
  local oldest = redis.call('XRANGE', EVENTS, '-', '+', 'COUNT', '1')[1]
  return oldest and oldest[1] or ''
end

-- The retention never passes a ledger's group, so it cannot remove the place of an event that only the ledger has.
local function was_trimmed(id)
  return anchor and id ~= anchor and later_event(id, anchor) == anchor and later_event(first_event(), id) == id
end

if verb == 'has' and first_event() ~= ARGV[4] then
  return { OK } -- Redis has another sale of this name, or none. The ledger's next step deals with that.
end

-- The ledger may have read from a former primary, or before a recovery, so its report is checked here.
if verb == 'ahead' or verb == 'has' then
  local micros = string.match(event_id, '^%d+') * 1000
  if not sale_id then
    note_gone(micros, 0, group, event_id)
  elseif (sale_exists or recovery) and (ARGV[4] == '1' or not (has_place(event_id) or was_trimmed(event_id)))
      and micros >= (tonumber(redis.call('HGET', META, 'purged')) or 0)
      and redis.call('HEXISTS', META, 'recovered:' .. event_id) == 0 then
    if not recovery then
      suspend('the ledger has recorded event ' .. event_id .. ', which Redis lacks')
    end
    if not lacks_meta then
      note_ahead(group, event_id)
    end
  end
  return { OK }
elseif not sale_exists then
  return { NO_SALE }
elseif verb == 'join' then
  set_position(group, '0-0')
  set('ledger', get('ledger') or '0')
elseif verb == 'at' then
  if has_place(event_id) then
    set_position(group, event_id)
    -- Two databases may share a group. One that is in step must not erase the report of one that is ahead.
    local ahead_at = string.match(get('ledger') or '', '^ahead (.*)$')
    if not ahead_at or has_place(ahead_at) then
      set('ledger', suspension_stamp())
    end
    if string.match(get('advanced') or '', ' (.*)$') ~= event_id then
      set('advanced', digits(now_millis()) .. ' ' .. event_id)
    end
  end
elseif verb == 'stalled' then
  set('stalled', ARGV[3])
elseif verb == 'origin' then
  local is_whole = anchor and has_event(anchor) and redis.call('HGET', CHECKPOINT, 'sanchor') == anchor
  return { OK, first_event(), anchor or '', is_whole and 1 or 0, last_server or '' }
elseif verb == 'first-events' then
  local reply = { OK }
  for i = 3, #ARGV do
    local score = redis.call('ZSCORE', LINGERING, ARGV[i])
    if score then
      append(reply, ARGV[i], digits(math.floor(score / 1000)) .. '-' .. digits(score % 1000))
    end
  end
  return reply
else
  return { OK, get('stalled') or '', now_millis() - (string.match(get('advanced') or '', '^%d+') or 0), now_millis() }
end
return { OK }
