-- The steps of writing a sale's union with its ledger into Redis. None removes anything that only Redis
-- knows, so a recovery that is interrupted can begin again. Two fields of META survive an interruption:
--
--   recounting  some key was missing or may be, so levels, sums and buyers' counts are added up from nothing
--   retelling   the events or the checkpoint were missing, so everything gets a new event; otherwise only changes do
--
-- So does "anchor_before", the sale's anchor when the first attempt began, or "".
--
-- KEYS  see sale.lua
-- ARGV  the recovery's id, the step's number, and then one of
--         "begin", sale id and revision as seen, events known, events accounted for, the ledger's
--           group, its last event if Redis lacks that or ""
--                                                -> OK, 0 if the sale has changed; else OK, 1, and the
--                                                   events that ledgers have reported of an earlier sale
--         "reset", rules, the horizon, the number of events after the anchor
--         "clear"                                -> OK, 1 if it must be called again
--         one of the steps in restore.lua, and its items
--         "end", the ledger's events restored    -> OK, number of events, the first's id, the last event
--         "finish", the ledger's group, its position, status, rules, the number of limit groups,
--           confirmIfAvailable is in use (1 or 0)   -> AGAIN or OK
-- ->    NO_SALE if another recovery has begun since
-- include "../calls/sale-state.lua"
-- include "../calls/paging.lua"
-- include "../calls/event-ranges.lua"
-- include "../events/groups.lua"
-- include "../admin/end-suspension.lua"
-- include "../admin/limit-groups.lua"
-- include "usable-events.lua"
local id, number, step = ARGV[1], tonumber(ARGV[2]), ARGV[3]
local FIRST = 4

local revision, steps_done, recounting, retelling, last_recovery =
  unpack(redis.call('HMGET', META, 'revision', 'step', 'recounting', 'retelling', 'last_recovery'))

-- include "restore.lua"

-- Returns where each ledger that an unfinished recovery has moved stood before. See end-suspension.lua.
local function unfinished_moves()
  local fields, moves = redis.call('HGETALL', META), {}
  for i = 1, #fields, 2 do
    local to = string.match(fields[i], '^moved:(.*)$')
    if to then
      moves[to] = fields[i + 1]
    end
  end
  return moves
end

-- Deletes what an interrupted rebuild has written, but keeps the ledgers' reports of the loss.
local function discard_all_but_reports()
  local ledgers_ahead = recovery and ledgers_ahead_or_unchecked() or select(3, read_gone())
  local moves = unfinished_moves()
  write_even_if_full()
  redis.call('UNLINK', unpack(KEYS))
  for group, event_id in pairs(ledgers_ahead) do
    note_ahead(group, event_id)
  end
  for to, from in pairs(moves) do
    redis.call('HSET', META, 'moved:' .. to, from)
  end
end

-- Suspends the sale. One that was wholly lost is created as "rebuilding", and counts as missing until the finish.
local function begin(known, kept, group, lost_event)
  local stored_known = redis.call('HGET', META, 'known') or select(2, read_gone()) or 0
  if sale_exists then
    restore_meta()
    suspend('a recovery has begun')
  else
    discard_all_but_reports()
    redis.call('HSET', META, 'id', id, 'rules', SEP .. SEP, 'total', 0, 'held', 0, 'sold', 0,
      'epochs', '', 'parts', '')
  end
  write_even_if_full()
  redis.call('HSET', META, 'status', 'rebuilding', 'recovery', id, 'step', 0,
    'known', digits(math.max(tonumber(known), tonumber(stored_known))), 'kept', kept)
  if lost_event ~= '' then
    note_ahead(group, lost_event)
  end
  redis.call('HINCRBY', META, 'revision', 1)
  redis.call('HDEL', META, 'extending', 'clearing')
  redis.call('HSETNX', META, 'anchor_before', sale_exists and anchor or '')
  if missing or recovery or not sale_exists then
    redis.call('HSET', META, 'recounting', '1')
  end
  if not first_usable_event() then
    redis.call('HSET', META, 'retelling', '1')
  end
end

-- A META that was lost, or is of another age than the stream, does not know how many events the packs have.
local function renumber(events_after_anchor)
  local counted, kept = (trimmed and trimmed + 1 or 0) + events_after_anchor, redis.call('HGET', META, 'kept') + 0
  add_to_sum('packed', counted - sequence)
  redis.call('HSET', META, 'kept', digits(math.max(kept, math.min(kept + counted - sequence, counted))))
  sequence = counted
end

local function reset(rules, events_after_anchor)
  redis.call('HDEL', META, 'sold_out', 'checked', 'indexing', 'checking', 'tally') -- Reads make these again.
  if recounting then
    redis.call('UNLINK', BUYERS)
    redis.call('HSET', META, 'total', 0, 'held', 0, 'sold', 0)
    redis.call('HDEL', META, 'shortfall', 'retired')
  end
  if retelling then
    redis.call('UNLINK', EVENTS, LINGERING)
    add_to_sum('packed', -(packed or 0))
    -- The ledgers that stand at those events need a recovery of their own again.
    for to, from in pairs(unfinished_moves()) do
      redis.call('HDEL', META, 'recovered:' .. to, 'recovered:' .. from)
    end
    sequence, epochs = 0, ''
    begin_epoch(0)
    add_event('created', sale_id, rules)
    redis.call('HSET', META, 'rules', rules)
    if trimmed then
      anchor_at_first_event()
    end
  else
    renumber(events_after_anchor)
  end
end

-- Removes some of what only the old events would have removed when they were trimmed: the checkpoint's orders and groups,
-- and then the recounts' ids. META's "clearing" has the hash and the cursor.
local function clear_some()
  local name, cursor = string.match(redis.call('HGET', META, 'clearing') or 'checkpoint 0', '^(%a+) (%d+)$')
  if retelling and name then
    local key, scan, stale = name == 'notes' and NOTES or CHECKPOINT, { cursor }, {}
    scan_hash(key, scan, 1, STEP, function(field)
      stale[#stale + 1] = string.find(field, key == NOTES and '^C' or '^[ol]') and field or nil
    end)
    write('HDEL', key, stale)
    redis.call('HSET', META, 'clearing', scan[1] ~= '0' and name .. ' ' .. scan[1] or key == NOTES and 'done' or 'notes 0')
  end
end

-- Withdraws the reports that this or an interrupted recovery has dealt with, under whichever group. That waits
-- for the finish, since a recovery of a wholly lost sale that begins again discards what the last one wrote.
local function withdraw_reports()
  for group, event_id in pairs((ledgers_ahead_or_unchecked())) do
    if redis.call('HEXISTS', META, 'recovered:' .. event_id) == 1 then
      redis.call('HSET', META, 'ledger:' .. group, '0')
    end
  end
end

local function append_reports_of_earlier_sales(reply)
  local first = first_usable_event()
  local function append_if_earlier(event_id)
    reply[#reply + 1] = first and later_event(first, event_id) ~= event_id and event_id or nil
  end
  for _, event_id in pairs((ledgers_ahead_or_unchecked())) do
    append_if_earlier(event_id)
  end
  for event_id in pairs(unfinished_moves()) do
    append_if_earlier(event_id)
  end
  return reply
end

-- Another ledger that knows more keeps the sale suspended until it has been recovered from that too.
local function finish(group, position, status, rules, groups, revives)
  withdraw_reports()
  local stays_suspended = next((ledgers_ahead_or_unchecked()))
  if stays_suspended then
    suspend('a ledger has recorded events that Redis lacks')
  elseif extend_holds() then
    return { AGAIN }
  else
    local known, kept = unpack(redis.call('HMGET', META, 'known', 'kept'))
    redis.call('HINCRBY', META, 'unrecovered', digits(math.max(0, known - kept)))
    end_suspension()
  end
  redis.call('HDEL', META, 'recovery', 'step', 'recounting', 'retelling', 'anchor_before', 'clearing', 'groups',
    'stalled:' .. group, 'moved:' .. position)
  add_to_sum('groups', tonumber(groups))
  if revives == '1' then
    redis.call('HSET', META, 'revives', '1')
  end
  redis.call('HSET', META, 'last_recovery', id, 'rules', rules, 'status', stays_suspended and 'suspended' or status)
  redis.call('HSETNX', META, 'ledger:' .. group, '0')
  redis.call('HSETNX', META, 'packed', '0')
  redis.call('HINCRBY', META, 'revision', 1)
  if stays_suspended then
    redis.call('HSET', META, 'status_before', status)
  end
  if server ~= '' then
    redis.call('HSET', META, 'server', server)
  end
  expect_present_parts()
  set_position(group, position)
  if rules ~= sale_rules then
    add_event('rules', '', rules)
  end
  add_event('status', '', status)
  sale_exists = true
  return { OK }
end

-- The reply to a step, also to a second copy of it.
local function done()
  return step == 'clear' and { OK, retelling and redis.call('HGET', META, 'clearing') ~= 'done' and 1 or 0 } or { OK }
end

if step == 'begin' then
  if id ~= recovery then
    if ARGV[FIRST] ~= (sale_id or '') or ARGV[FIRST + 1] ~= (revision or '') then
      return { OK, 0 }
    end
    begin(unpack(ARGV, FIRST + 2))
  end
  return append_reports_of_earlier_sales({ OK, 1 })
elseif id ~= recovery then
  return { step == 'finish' and id == last_recovery and OK or NO_SALE }
elseif number > steps_done + 1 then
  return { NO_SALE } -- A failover has lost a step.
elseif step == 'end' then
  write_even_if_full()
  local moved_from = '0-0'
  for i = FIRST, #ARGV do
    redis.call('HSET', META, 'recovered:' .. ARGV[i], '1', 'recovered:' .. before_move(ARGV[i]), '1')
    moved_from = later_event(moved_from, before_move(ARGV[i]))
  end
  if retelling then
    redis.call('HSET', META, 'moved:' .. last_event_id(), moved_from)
  end
  local reply = { OK, sequence, first_usable_event() or '' }
  append_slice(reply, read_slices('-', '+', 1, true)[1])
  return reply
elseif number <= tonumber(steps_done) then
  return done()
end

-- A recovery that stopped at maxmemory would leave a sale that can be neither used nor purged.
write_even_if_full()
if step == 'finish' then
  return finish(unpack(ARGV, FIRST))
elseif step == 'reset' then
  reset(ARGV[FIRST], ARGV[FIRST + 2])
  redis.call('HSET', META, 'horizon', ARGV[FIRST + 1])
elseif step == 'clear' then
  clear_some()
else
  restore(step)
end
redis.call('HSET', META, 'step', number)
return done()
