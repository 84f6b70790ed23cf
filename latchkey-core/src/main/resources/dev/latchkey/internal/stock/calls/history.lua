-- Finds out whether a sale has lost history, and suspends it if so. Part of sale.lua.
--
-- A point of the history is an event's number and the epoch in which it was written. An epoch is named
-- by the microsecond of its start, and a new one starts on each change of server. So an event that is
-- written after a loss never passes for the lost one that had its number.
--
-- ARGV  ends with the server's id, its flags ("s" it started from a snapshot at best, "g" it is in its
--       grace period, "e" it evicts keys with a TTL; then, if the client knows one, a time in ms before the call was
--       first sent), and the points that the client has seen, each as "EPOCH:NUMBER "
-- ->    the reply ends with the sale's point, or "suspended", or "purged", or "" if there is no sale. If the sale forgets
--       ids, a space and the time in ms follow the point
local seen_points = table.remove(ARGV)
local server_flags = table.remove(ARGV)
local server = table.remove(ARGV)

local GONE_MILLIS = '2592000000'
local RESTARTED = 'Redis restarted without an append-only file, so it may have gone back to a snapshot'

-- The names of the keys that the sale should have and lacks, or nil.
local missing
local lacks_meta, was_purged = false, false

-- "epochs" lists "EPOCH:FIRST NUMBER ", newest first. Returns nil for an event older than all of them.
local function epoch_of(number)
  for epoch, first in string.gmatch(epochs, '(%d+):(%d+)') do
    if tonumber(first) <= number then
      return epoch
    end
  end
end

-- Starts an epoch that is later than this one and than all that the sale has had, and returns it.
local function begin_epoch(after)
  local newest, first, older = string.match(epochs, '^(%d+):(%d+) (.*)$')
  local epoch = digits(math.max(now_micros(), (newest or 0) + 1, after + 1))
  local kept = newest and tonumber(first) > sequence and older or epochs
  kept = string.match(string.sub(kept, 1, 800), '^.* ') or ''
  epochs = epoch .. ':' .. digits(kept == '' and 1 or sequence + 1) .. ' ' .. kept
  redis.call('HSET', META, 'epochs', epochs)
  return epoch
end

-- Release 0.1.0 knows nothing of suspension, so "status" gets a value on which it takes no order. If keys are
-- missing, the value is "rebuilding", on which it writes nothing: a write would recreate a key and hide its loss.
local function suspend(reason)
  if not suspension then
    write_even_if_full()
    redis.call('HSET', META, 'suspended', reason, 'since', digits(now_millis()),
      'status_before', sale_status, 'status', missing and 'rebuilding' or 'suspended')
    redis.call('HINCRBY', META, 'revision', 1)
    redis.call('UNLINK', ENDED)
    suspension = reason
    hint()
  elseif suspension == RESTARTED and reason ~= RESTARTED then
    write_even_if_full()
    redis.call('HSET', META, 'suspended', reason)
    suspension = reason
  end
end

-- GONE is the tombstone of a sale that was purged or lost.
-- Returns when the sale was purged. If it was lost after that, also returns how many events it is known
-- to have had. The third value has the last event of each ledger that has reported the loss, by group.
local function read_gone()
  local purged, known, reports = string.match(redis.call('GET', GONE) or '', '^(%d+) ?(%d*) ?(.*)$')
  local ledgers = {}
  for event_id, group in string.gmatch(reports or '', '(%S+) (.-)' .. SEP) do
    ledgers[group] = event_id
  end
  return tonumber(purged) or 0, tonumber(known), ledgers
end

local function write_gone(value)
  write_even_if_full()
  redis.call('SET', GONE, value)
  if not string.find(server_flags, 'e', 1, true) then
    redis.call('PEXPIRE', GONE, GONE_MILLIS)
  end
  hint()
end

-- Release 0.1.0 leaves no tombstone when it purges a sale, but it does leave ENDED, a key that it does not know. A restart or a
-- failover never keeps that without the rest. It has a time just after the sale's last event and epoch, to stand for that of the purge.
local function mark_ended()
  local micros = digits(math.max(string.match(last_event_id(), '^%d+') * 1000, string.match(epochs, '^%d+') or 0) + 1)
  if redis.call('GET', ENDED) ~= micros then
    write_even_if_full()
    redis.call('SET', ENDED, micros)
  end
end

-- For a sale that Redis lacks, or that release 0.1.0 has just created.
local function finish_old_purge()
  local micros = redis.call('GET', ENDED)
  if micros then
    write_gone(micros)
    redis.call('UNLINK', NOTES, GROUPS, SOLD_OUT, LINGERING, CHECKPOINT, ENDED)
  end
end

-- Returns the later of two events' ids. The first may be missing.
local function later_event(one, other)
  local one_millis, one_serial = string.match(one or '0-0', '^(%d+)-(%d+)$')
  local other_millis, other_serial = string.match(other, '^(%d+)-(%d+)$')
  local lead = one_millis == other_millis and one_serial - other_serial or one_millis - other_millis
  return lead > 0 and one or other
end

-- Records in GONE that a sale which existed at this time is lost, unless it has been purged since.
local function note_gone(micros, events, group, event_id)
  local purged, known, ledgers = read_gone()
  was_purged = micros < purged
  if was_purged or (events <= (known or -1) and (not group or ledgers[group] == event_id)) then
    return
  elseif group then
    ledgers[group] = later_event(ledgers[group], event_id)
  end
  local value = digits(purged) .. ' ' .. digits(math.max(events, known or 0)) .. ' '
  for each_group, last_event in pairs(ledgers) do
    value = value .. last_event .. ' ' .. each_group .. SEP
  end
  write_gone(value)
end

-- Moves what GONE says into a new sale of the same name, and suspends that if the old one was lost. The keys after GONE
-- go too: a loss, or a purge by release 0.1.0, may have left them.
local function inherit_gone()
  local purged, known, ledgers = read_gone()
  redis.call('HSET', META, 'purged', digits(purged), 'accepted', digits(purged))
  redis.call('UNLINK', GONE, NOTES, GROUPS, SOLD_OUT, LINGERING, CHECKPOINT)
  if known then
    suspend('Redis lost an earlier sale of this name, whose sold units this one would sell again')
    redis.call('HSET', META, 'known', digits(known), 'kept', '0')
  end
  for group, event_id in pairs(ledgers) do
    redis.call('HSET', META, 'ledger:' .. group, 'ahead ' .. event_id)
  end
end

-- Suspends the sale for a point that it lacks, and records how much is gone.
local function note_loss(epoch, number)
  local accepted, lost_epoch, known, kept, retelling =
    unpack(redis.call('HMGET', META, 'accepted', 'lost_epoch', 'known', 'kept', 'retelling'))
  if epoch < (tonumber(accepted) or 0) or (retelling and suspension) then
    return
  end
  local shared = sequence
  for later, first in string.gmatch(epochs, '(%d+):(%d+)') do
    shared = tonumber(later) > epoch and math.min(shared, first - 1) or shared
  end
  if sale_exists then
    suspend('a client has seen ' .. digits(number) .. ' of its events, and Redis has only ' .. digits(shared) .. ' of those')
  end
  lost_epoch, known, kept = tonumber(lost_epoch) or 0, tonumber(known) or 0, tonumber(kept) or shared
  if epoch > lost_epoch or number > known then
    write_even_if_full()
    redis.call('HSET', META, 'lost_epoch', digits(math.max(epoch, lost_epoch)), 'known', digits(math.max(number, known)),
      'kept', digits(recovery and kept or math.min(kept, shared)))
  end
end

-- "parts" has a letter for each key that must exist: L for the levels and SKUs, and these. M means that META has had to be
-- made again.
local function lettered_keys()
  return { 'O', ORDERS, 'A', ADJUSTMENTS, 'N', NOTES, 'G', GROUPS, 'W', LINGERING, 'K', CHECKPOINT }
end

local function expect_part(letter)
  if not string.find(parts, letter, 1, true) then
    parts = parts .. letter
    redis.call('HSET', META, 'parts', parts)
  end
end

-- A script that may have emptied one of the keys ends with this, so that it does not count as lost.
local function expect_present_parts()
  local has_levels = redis.call('EXISTS', LEVELS, SKUS) > 0 or redis.call('HGET', META, 'total') ~= '0'
  local keys = lettered_keys()
  parts = has_levels and 'L' or ''
  for i = 1, #keys, 2 do
    parts = parts .. (redis.call('EXISTS', keys[i + 1]) == 1 and keys[i] or '')
  end
  redis.call('HSET', META, 'format', '2', 'parts', parts)
end

-- Returns the names of the keys that the sale should have and lacks, or nil.
local function find_missing()
  local taken = units_held ~= '0' or units_sold ~= units_retired
  local expected = { EVENTS, nil, nil, nil, nil, nil } -- The nils only preallocate.
  if string.find(parts, 'L', 1, true) then
    expected[2], expected[3] = LEVELS, SKUS
  end
  expected[#expected + 1] = (taken or string.find(parts, 'O', 1, true)) and ORDERS or nil
  expected[#expected + 1] = taken and BUYERS or nil
  expected[#expected + 1] = units_held ~= '0' and HOLDS or nil
  if parts ~= 'LO' then
    local keys = lettered_keys()
    for i = 3, #keys, 2 do
      expected[#expected + 1] = string.find(parts, keys[i], 1, true) and keys[i + 1] or nil
    end
  end
  if parts ~= 'LO' and string.find(parts, 'M', 1, true) then
    return 'meta'
  elseif redis.call('EXISTS', unpack(expected)) < #expected then
    local names = {}
    for _, key in ipairs(expected) do
      names[#names + 1] = redis.call('EXISTS', key) == 0 and string.match(key, ':sale:(%a+):') or nil
    end
    return table.concat(names, ', ')
  end
end

-- Nothing is written for a missing META until an operator acts. It may only be on another node, in the
-- middle of a slot's move, and a new one would replace it.
local function restore_meta()
  if lacks_meta then
    write_even_if_full()
    redis.call('HSET', META, 'id', sale_id, 'status', 'rebuilding', 'rules', sale_rules, 'revision', '0',
      'total', '0', 'held', '0', 'sold', '0', 'epochs', '', 'parts', parts,
      'suspended', suspension, 'since', digits(now_millis()), 'status_before', sale_status)
    redis.call('UNLINK', ENDED)
    if trimmed then
      redis.call('HSET', META, 'trimmed', trimmed, 'anchor', anchor, 'first', redis.call('HGET', CHECKPOINT, 'sfirst'))
    end
  end
end

if sale_exists then
  if not epochs then
    -- Upgrades a sale of format 1, which lacks only fields of META. Its first epoch is named after its first
    -- event, so a server that loses this write and migrates again gives it the same name.
    local first = redis.call('XRANGE', EVENTS, '-', '+', 'COUNT', '1')[1]
    epochs = first and string.match(first[1], '^%d+') .. '000:1 ' or ''
    write_even_if_full()
    redis.call('HSET', META, 'epochs', epochs)
    finish_old_purge()
    inherit_gone()
    expect_present_parts()
  end
  missing = not recovery and find_missing() or nil
  if missing then
    suspend('Redis lacks some of its keys (' .. missing .. ')')
  end
  if server ~= last_server and server ~= '' then
    write_even_if_full()
    redis.call('HSET', META, 'server', server)
    begin_epoch(0)
    -- A cluster node keeps its id through a restart. If the id differs, the sale came here by resharding, and lost nothing.
    local same_node = last_server and string.match(last_server, '^[^/]*') == string.match(server, '^[^/]*')
    if same_node and string.find(server_flags, 's', 1, true) then
      suspend(RESTARTED)
    end
  end
  -- A sale that has lost only its stream still has its orders, unless all had left. Its points are ignored, or all
  -- would count as lost.
  local has_only_orders = sequence == 0 and (redis.call('EXISTS', ORDERS) == 1 or (trimmed and not string.find(parts, 'O')))
  for epoch, number in string.gmatch(has_only_orders and '' or seen_points, '(%d+):(%d+)') do
    number = tonumber(number)
    if number > sequence or (epoch_of(number) or epoch) ~= epoch then
      note_loss(tonumber(epoch), number)
    end
  end
elseif not sale_id and redis.call('EXISTS', unpack(KEYS, 2, 8)) > 0 then
  sale_exists, lacks_meta, missing, suspension = true, true, 'meta', 'Redis lacks some of its keys (meta)'
  sale_id, sale_status, sale_rules, units_held, units_sold, epochs, parts = '?', 'paused', SEP .. SEP, '0', '0', '', 'M'
  trimmed, anchor = unpack(redis.call('HMGET', CHECKPOINT, 'strimmed', 'sanchor'))
  sequence = sequence > 0 and sequence + (trimmed or 0) or 0
else
  if not sale_id then
    finish_old_purge()
  end
  for epoch, number in string.gmatch(seen_points, '(%d+):(%d+)') do
    if recovery then
      note_loss(tonumber(epoch), tonumber(number))
    elseif not sale_id then
      note_gone(tonumber(epoch), tonumber(number))
    end
  end
end

-- envelope.lua runs this after the script, and appends the result to the reply, for HistoryTracker.java.
function late_answer()
  if not sale_exists then
    return was_purged and 'purged' or ''
  elseif sale_status == 'ended' and not suspension then
    mark_ended()
  end
  local time = (retention or trimmed) and ' ' .. digits(now_millis()) or ''
  return suspension and 'suspended' or (epoch_of(sequence) or '0') .. ':' .. digits(sequence) .. time
end
