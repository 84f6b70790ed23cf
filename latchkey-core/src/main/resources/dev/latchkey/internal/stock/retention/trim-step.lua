-- One bounded step of the retention. Part of trim.lua, as the body of a function.
--
-- It takes the oldest events that are old enough and that every group has handled, and adds their effects to CHECKPOINT. An
-- event that left its order as it is now is that order's last change, so the order leaves with it unless it is held.
-- The last of these events stays in the stream as the anchor, so that a reader which stands there finds no gap.
--
-- CHECKPOINT  "b" and a SKU         its total, and the sold units of orders that have left
--             "o" and an order's id  its state, deadline or "", and contents, if it is still kept. The deadline is less
--                                    what "sextended" was then: the sum by which suspensions have moved all deadlines
--             "l" and a name         a limit group
--             "srules", "sstatus", "sfirst", "strimmed", "sanchor"   the sale's own

-- A reserve that expires makes two events, and OrderDispatcher.java cuts the batches of a sale that has a retention to a third.
-- So a step removes more than a batch adds. Text costs half as much to trim as to write.
local TRIM_LINES, BYTES_PER_TRIMMED_LINE = 0.75 * STEP, 2 * BYTES_PER_LINE

local work = 0
local checkpoint, bases, kept_from, left, count_changes = {}, {}, {}, {}, {}
local gone_orders, gone_lingering, gone_notes, gone_adjustments, retired_change = {}, {}, {}, {}, 0

-- The next refund id to forget. An order may have more than one step can take.
local refund_id = redis.call('HGET', META, 'forgetting')
local was_forgetting = refund_id

-- A recovery can give an id to another order, and leaves the refund ids of the one before under it.
local has_been_recovered = redis.call('HEXISTS', META, 'last_recovery') == 1

-- Returns the end of the events that may go, for XRANGE, or nil if a ledger has lost its group.
local function trimmable_end(old_enough)
  local last, first_pending, has_group = old_enough, nil, {}
  local function stop_at(event_id)
    last = later_event(last, event_id) == last and event_id or last
  end
  for _, fields in ipairs(redis.call('XINFO', 'GROUPS', EVENTS)) do
    local group = {}
    for i = 1, #fields, 2 do
      group[fields[i]] = fields[i + 1]
    end
    has_group[group.name] = true
    stop_at(group['last-delivered-id'])
    local pending = group.pending > 0 and redis.call('XPENDING', EVENTS, group.name)[2]
    if pending and (not first_pending or later_event(first_pending, pending) ~= pending) then
      first_pending = pending
    end
  end
  local fields = redis.call('HGETALL', META)
  for i = 1, #fields, 2 do
    local kind, name = string.match(fields[i], '^(%a+):(.*)$')
    local ends, event_id = string.match(kind == 'pin' and fields[i + 1] or '', '^(%d+) (.*)$')
    if ends and tonumber(ends) <= now_millis() then
      redis.call('HDEL', META, fields[i])
    elseif ends then
      stop_at(event_id)
    elseif kind == 'ledger' and not has_group[name] then
      return nil
    end
  end
  local pending = first_pending and redis.call('XRANGE', EVENTS, first_pending, first_pending)[1]
  if pending then
    local slice = whole(pending)
    first_pending = id_in(slice, slice.first)
  end
  return first_pending and later_event(first_pending, last) == last and '(' .. first_pending or last
end

local function add_to_base(sku, total, retired)
  retired = retired or 0
  local base = bases[sku]
  if not base then
    base = split(redis.call('HGET', CHECKPOINT, 'b' .. sku) or '0' .. SEP .. '0', SEP)
    bases[sku] = base
  end
  base[1], base[2], retired_change = base[1] + total, base[2] + retired, retired_change + retired
end

-- Returns the first field, and the rest.
local function shift(data)
  local at = string.find(data, SEP, 1, true)
  return string.sub(data, 1, at - 1), string.sub(data, at + 1)
end

-- Passes on each line's SKU, and its quantity times the factor. Unlike lines_of(), it reads no level.
local function each_line(cart, factor, take)
  local fields = split(cart, SEP)
  for i = 2, #fields, 2 do
    take(fields[i - 1], factor * fields[i])
    work = work + 1
  end
end

local function forget_refunds()
  while refund_id and work < TRIM_LINES do
    local field = 'r' .. refund_id
    refund_id = string.match(redis.call('HGET', NOTES, field) or '', '^[^\255]+')
    gone_notes[#gone_notes + 1], work = field, work + 1
  end
end

local function retire(id, state, contents)
  gone_orders[#gone_orders + 1], left[id] = id, true
  if state == SOLD then
    local buyer, rest = shift(contents)
    local cart, _, _, refunded = unpack(split(rest, CHANGES))
    local function add_units(sku, units)
      local key = buyer .. SEP .. sku
      count_changes[key] = (count_changes[key] or 0) - units
      add_to_base(sku, 0, units)
    end
    work = work - 1
    each_line(cart, 1, add_units)
    each_line(refunded or '', -1, add_units)
  elseif state == EXPIRED then
    gone_notes[#gone_notes + 1] = 'x' .. id
  end
  local last_refund = (has_been_recovered or string.find(contents, CHANGES, 1, true)) and redis.call('HGET', NOTES, 'R' .. id)
  if last_refund then
    gone_notes[#gone_notes + 1], refund_id = 'R' .. id, last_refund
    forget_refunds()
  end
end

local function extended_by()
  checkpoint.sextended = checkpoint.sextended or redis.call('HGET', CHECKPOINT, 'sextended') or '0'
  return checkpoint.sextended
end

local function take_order(event_id, id, state, deadline, contents, is_first)
  local record = not left[id] and redis.call('HGET', ORDERS, id)
  work = work + math.floor(math.max(0, #(record or '') - #contents) / BYTES_PER_TRIMMED_LINE)
  if state ~= HELD and record == (contents == '' and state or state .. SEP .. contents) then
    retire(id, state, contents)
  elseif record then
    checkpoint['o' .. id] = state .. SEP .. (deadline ~= '' and digits(deadline - extended_by()) or '') .. SEP .. contents
    if is_first then
      append(kept_from, event_id, id)
    end
    return
  end
  if not is_first or contents == '' then
    checkpoint['o' .. id], gone_lingering[#gone_lingering + 1] = false, id
  end
end

local STATE_AFTER = { bought = SOLD, confirmed = SOLD, ['confirmed-late'] = SOLD, cancelled = CANCELLED,
  ['cancelled-early'] = CANCELLED, expired = EXPIRED, refunded = REFUNDED }

local function take_event(event_id, kind, subject, data)
  local detail
  if string.find(data, DETAIL, 1, true) then
    data, detail = unpack(split(data, DETAIL))
  end
  if STATE_AFTER[kind] then
    take_order(event_id, subject, STATE_AFTER[kind], '', data, kind == 'bought' or kind == 'cancelled-early')
  elseif kind == 'reserved' or kind == 'amended' or kind == 'hold-extended' then
    local deadline, contents = shift(data)
    take_order(event_id, subject, HELD, deadline, contents, kind == 'reserved')
  elseif kind == 'restored' or kind == 'corrected' then
    local state, rest = shift(kind == 'corrected' and string.sub(data, 3) or data)
    local deadline, contents = shift(rest)
    take_order(event_id, subject, state, deadline, contents, kind == 'restored')
  elseif kind == 'lines-refunded' then
    local restocks, cart = shift(select(2, shift(detail)))
    each_line(restocks == '0' and cart or '', -1, add_to_base)
    take_order(event_id, subject, string.sub(data, 1, 1), '', string.sub(data, 3))
  elseif kind == 'loaded' or kind == 'total-restored' then
    local delta, adjustment_id = unpack(split(data, SEP))
    add_to_base(subject, delta)
    gone_adjustments[#gone_adjustments + 1] = adjustment_id
  elseif kind == 'adjusted' then
    local sku, delta = shift(data)
    add_to_base(sku, delta)
    gone_adjustments[#gone_adjustments + 1] = subject
  elseif kind == 'recounted' then
    local sku, _, as_of, delta = unpack(split(data, SEP))
    add_to_base(sku, delta)
    if string.match(redis.call('HGET', NOTES, 'C' .. subject) or '', '^%d+') == as_of then -- Or else the id has a new use.
      gone_notes[#gone_notes + 1] = 'C' .. subject
    end
  elseif kind == 'extended' then
    checkpoint.sextended = digits(extended_by() + data)
  elseif kind == 'group-limited' then
    checkpoint['l' .. subject] = string.find(data, SEP, 1, true) and data or false
  elseif kind == 'created' or kind == 'rules' or kind == 'status' then
    checkpoint[kind == 'status' and 'sstatus' or 'srules'] = data
  end
end

-- Returns how many events it has taken, the first and the last, whether there may be more, and the event before that last.
local function take_events(last)
  local taken, first, reached, previous = 0, nil, anchor, nil
  local slices, next_id = read_slices(anchor and '(' .. anchor or '-', last, TRIM_LINES)
  for _, slice in ipairs(slices) do
    for _, event in ipairs(events_of(slice)) do
      if work >= TRIM_LINES then
        return taken, first, reached, true, previous
      end
      take_event(unpack(event))
      taken, first, reached, previous = taken + 1, first or event[1], event[1], reached
      work = work + 1 + math.floor(#event[4] / BYTES_PER_TRIMMED_LINE)
    end
  end
  return taken, first, reached, next_id ~= '', previous
end

-- Sets a hash's fields, and deletes those whose value is false.
local function write_fields(key, values)
  local set, deleted = {}, {}
  for field, value in pairs(values) do
    if value then
      set[#set + 1], set[#set + 2] = field, value
    else
      deleted[#deleted + 1] = field
    end
  end
  write('HSET', key, set)
  write('HDEL', key, deleted)
end

local function write_lingering()
  local members = {}
  local score = #kept_from > 0 and redis.call('ZREVRANGE', LINGERING, 0, 0, 'WITHSCORES')[2] or 0
  for i = 1, #kept_from, 2 do
    if not left[kept_from[i + 1]] then
      score = math.max(score + 1, score_of(kept_from[i])) -- No two are the same, since a score serves as a cursor.
      append(members, digits(score), kept_from[i + 1])
    end
  end
  write('ZADD', LINGERING, members)
  write('ZREM', LINGERING, gone_lingering)
end

local function write_trimmed(taken, first, reached, previous)
  if not trimmed then
    checkpoint.sfirst = first
    redis.call('HSET', META, 'first', first)
  end
  local leaving = trimmed and taken or taken - 1
  trimmed, anchor = digits((trimmed or 0) + leaving), reached
  checkpoint.strimmed, checkpoint.sanchor = trimmed, anchor
  for sku, base in pairs(bases) do
    checkpoint['b' .. sku] = digits(base[1]) .. SEP .. digits(base[2])
  end
  for key, change in pairs(count_changes) do
    counts[key] = math.max(0, count_of(key) + change)
    count_changes[key] = counts[key] > 0 and digits(counts[key])
  end
  write_fields(CHECKPOINT, checkpoint)
  write_fields(BUYERS, count_changes)
  write('HDEL', ORDERS, gone_orders)
  write('HDEL', ADJUSTMENTS, gone_adjustments)
  write_lingering()
  add_to_sum('retired', retired_change)
  redis.call('HSET', META, 'trimmed', trimmed, 'anchor', anchor, 'last_trimmed', (previous or '') .. ' ' .. anchor)
  add_to_sum('packed', redis.call('XTRIM', EVENTS, 'MINID', anchor) - leaving)
end

forget_refunds()
local old_enough = digits(math.max(0, now_millis() - retention - 1)) .. '-999999999999'
local has_old = read_slices(anchor and '(' .. anchor or '-', old_enough, 1)[1]
local last = has_old and trimmable_end(old_enough)
local taken, first, reached, has_more, previous = 0, nil, nil, false, nil
if last then
  taken, first, reached, has_more, previous = take_events(last)
end
if taken > 0 or was_forgetting then
  write_even_if_full()
  if taken > 0 then
    write_trimmed(taken, first, reached, previous)
  end
  write('HDEL', NOTES, gone_notes)
  write_fields(META, { forgetting = refund_id or false })
  expect_present_parts()
end
if may_postpone and not has_more and not refund_id then
  redis.pcall('HSET', META, 'trim_at', digits(now_millis() + PAUSE_MILLIS)) -- A full Redis refuses it, which does no harm.
end
