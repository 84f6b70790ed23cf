-- Ends a suspension, unless a ledger stands in the way. Needs sale.lua.
local HOLDS_PER_STEP = 500

-- Tells this suspension on this server from any other, even from the same one in an older snapshot.
local function suspension_stamp()
  local since, on_server = unpack(redis.call('HMGET', META, 'since', 'server'))
  return since and since .. ' ' .. (on_server or '') or '0'
end

-- Returns the last event of each ledger that knows more than Redis, by group, and one other group
-- that has not looked since the suspension began. See ledger.lua.
local function doubting_ledgers()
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

-- A recovery that writes the events anew moves its ledger to the last of them, which the next one discards if
-- the first did not finish. "moved:EVENT" has the lost event at which such a ledger stood before, and which
-- alone can be compared with others' reports.
local function before_move(event_id)
  return redis.call('HGET', META, 'moved:' .. event_id) or event_id
end

-- Keeps the later report, since two databases may report with the same group.
local function note_ahead(group, position)
  local reported, event_id = doubting_ledgers()[group], before_move(position)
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
local function lift_suspension()
  local epoch = begin_epoch(tonumber(redis.call('HGET', META, 'lost_epoch')) or 0)
  redis.call('HSET', META, 'accepted', epoch)
  redis.call('HDEL', META, 'suspended', 'since', 'status_before', 'lost_epoch', 'known', 'kept', 'extending')
  suspension = false
end
