-- The steps of ending a suspension, and the ledgers' reports that can prevent it. Needs sale.lua.
local HOLDS_PER_STEP = 500

-- Identifies this suspension on this server. A restart from a snapshot changes it, so the ledgers must check again.
local function suspension_stamp()
  local since, on_server = unpack(redis.call('HMGET', META, 'since', 'server'))
  return since and since .. ' ' .. (on_server or '') or '0'
end

-- Returns the last event of each ledger that knows more than Redis, by group, and one other group
-- that has not looked since the suspension began. See ledger-reports.lua.
local function ledgers_ahead_or_unchecked()
  local fields, stamp, ahead, unchecked = redis.call('HGETALL', META), suspension_stamp(), {}, nil
  for i = 1, #fields, 2 do
    local group = string.match(fields[i], '^ledger:(.*)$')
    if group then
      ahead[group] = string.match(fields[i + 1], '^ahead (.*)$')
      unchecked = not ahead[group] and fields[i + 1] ~= stamp and group or unchecked
    end
  end
  return ahead, unchecked
end

-- Returns the event at which a ledger stood before an unfinished recovery moved it, or else the event itself.
-- A recovery that rewrites the stream moves its ledger to the new last event, and a rerun discards that
-- stream. So only the old position, kept in "moved:EVENT", can be compared with other ledgers' reports.
local function before_move(event_id)
  return redis.call('HGET', META, 'moved:' .. event_id) or event_id
end

-- Records that a ledger has an event that Redis lacks. It keeps the later report,
-- since two databases may report with the same group.
local function note_ahead(group, position)
  local reported, event_id = ledgers_ahead_or_unchecked()[group], before_move(position)
  if later_event(reported, event_id) ~= reported then
    write_even_if_full()
    redis.call('HSET', META, 'ledger:' .. group, 'ahead ' .. event_id)
  end
end

-- Moves some holds' deadlines by the length of the suspension. Returns whether more are left. The latest
-- go first, so those that have been moved are always the highest in rank.
local function extend_holds()
  local since, progress = unpack(redis.call('HMGET', META, 'since', 'extending'))
  if units_held == '0' or not since then
    return false
  end
  local by, done = string.match(progress or '', '^(%d+) (%d+)$')
  by, done = tonumber(by) or math.max(1, now_millis() - since), tonumber(done) or 0
  local holds, moved = redis.call('ZREVRANGE', HOLDS, done, done + HOLDS_PER_STEP - 1, 'WITHSCORES'), {}
  for i = 1, #holds, 2 do
    moved[i], moved[i + 1] = digits(holds[i + 1] + by), holds[i]
  end
  if #moved > 0 then
    redis.call('ZADD', HOLDS, unpack(moved))
  end
  if #moved == 2 * HOLDS_PER_STEP then
    redis.call('HSET', META, 'extending', digits(by) .. ' ' .. digits(done + HOLDS_PER_STEP))
    return true
  end
  add_event('extended', '', digits(by))
  return false
end

-- Accepts the loss. Points of the epochs so far never suspend the sale again. The caller sets the status.
local function end_suspension()
  local epoch = begin_epoch(tonumber(redis.call('HGET', META, 'lost_epoch')) or 0)
  redis.call('HSET', META, 'accepted', epoch)
  redis.call('HDEL', META, 'suspended', 'since', 'status_before', 'lost_epoch', 'known', 'kept', 'extending')
  suspension = false
end
