-- Takes a consumer's report and gives it its next events: first those it still has, else those that
-- others have left for too long, and new ones if there is room after those. One failed event whose
-- pause is over may come ahead of them.
--
-- KEYS  see sale.lua
-- ARGV  group, consumer, how many (0 to leave the group), whether a retry may hold up other events (1 or 0),
--       where the search for a retry goes on, number of finished entries, their ids, and for each other entry that it
--       has worked on: id, count of deliveries, how many of its events have failed, and one of
--         "keep"  it has yet to try some of them
--         "wait"  it has tried all, and those that failed wait for their pause
--         "due"   it has tried one of them again, and the next may follow
-- ->    NO_SALE, or AGAIN, or SUSPENDED, or OK, where the search goes on, the group's failing events,
--       ms for which an idle consumer may rest or -1 for until the sale changes, whether the first entry is a retry (1 or 0),
--       and for each entry: its count of deliveries, and its slice

-- include "../reads/sweep-and-read.lua"
-- include "../calls/event-ranges.lua"
-- include "groups.lua"
-- include "retries.lua"

local group, consumer, count = ARGV[1], ARGV[2], tonumber(ARGV[3])
local retry_may_hold_up, cursor, last_handled = ARGV[4] == '1', ARGV[5], 6 + ARGV[6]

-- A consumer that never runs. One that closes leaves its pending events here, for the others to take over.
local NOBODY = 'set-aside'

local TAKE_OVER_MILLIS = 10000

-- How long a consumer rests while others have pending events that it may have to take over,
-- and between two parts of a long search.
local WATCH_MILLIS, SEARCH_MILLIS = 250, 50

-- The search for a retry reads few entries first, since after an outage every one is due.
local SEARCH_STEPS = { READ_AT_ONCE, 200 }

-- The entries for the consumer, and how many events and bytes they have.
local entries, events_read, bytes_read = {}, 0, 0

-- Adds entries while there is room for them. fetch(most) returns some, and whether more may follow.
local function read_entries(fetch)
  repeat
    local most = math.min(READ_AT_ONCE, math.floor((count - events_read) / ((packed or '0') ~= '0' and PACK_SIZE or 1)))
    if most <= 0 or bytes_read >= MAX_READ_BYTES then
      return
    end
    local part, more = fetch(most)
    for _, entry in ipairs(part) do
      entries[#entries + 1], events_read, bytes_read = entry, events_read + size_of(entry), bytes_read + #entry[2][6]
    end
  until not more
end

local function read(from, most)
  local streams = redis.call('XREADGROUP', 'GROUP', group, consumer, 'COUNT', most, 'STREAMS', EVENTS, from)
  local part = streams and streams[1][2] or {}
  return part, #part == most
end

local function read_own(most)
  return read(#entries > 0 and entries[#entries][1] or '0', most)
end

local function read_new(most)
  return read('>', most)
end

-- JUSTID leaves the count of deliveries as it is.
local function give(owner, id, ...)
  redis.call('XCLAIM', EVENTS, group, owner, 0, id, 'JUSTID', ...)
end

local function abandoned_by(owner, most)
  return redis.call('XPENDING', EVENTS, group, 'IDLE', TAKE_OVER_MILLIS, '-', '+', most, owner)
end

local function take_over(owner)
  read_entries(function(most)
    local ids = {}
    for i, pending in ipairs(abandoned_by(owner, most)) do
      ids[i] = pending[1]
    end
    return #ids > 0 and redis.call('XCLAIM', EVENTS, group, consumer, 0, unpack(ids)) or {}, #ids == most
  end)
end

-- Returns an entry with failed events that is due, and its count of deliveries. Or else nil, 0 and the ms until it is worth looking again.
local function take_retry()
  local rest_millis = cursor == '-' and LONGEST_PAUSE_MILLIS or SEARCH_MILLIS
  for _, most in ipairs(SEARCH_STEPS) do
    local found = redis.call('XPENDING', EVENTS, group, cursor, '+', most)
    for _, pending in ipairs(found) do
      local id, role, each = pending[1], role_of(pending[2])
      local millis_left = role == FAILED and millis_to_retry(pending) or LONGEST_PAUSE_MILLIS
      cursor, rest_millis = '(' .. id, math.min(rest_millis, millis_left)
      if millis_left == 0 then
        give(RETRYING .. each, id)
        return redis.call('XRANGE', EVENTS, id, id)[1], pending[4]
      end
    end
    if #found < most then
      cursor = '-'
      return nil, 0, rest_millis
    end
  end
  return nil, 0, SEARCH_MILLIS
end

-- Progress counts even if another consumer has taken the entry over, or two would pass a slow event between them for ever.
-- In the first pass the count only grows.
local function keep_progress(id, deliveries)
  local pending = redis.call('XPENDING', EVENTS, group, id, id, 1)[1]
  local role = pending and role_of(pending[2])
  if role and role ~= FAILED and role ~= RETRYING and tonumber(deliveries) > pending[4] then
    give(pending[2], id, 'RETRYCOUNT', deliveries, 'IDLE', pending[3])
  end
end

local function take_report()
  if last_handled > 6 then
    redis.call('XACK', EVENTS, group, unpack(ARGV, 7, last_handled))
  end
  for i = last_handled + 1, #ARGV, 4 do
    local id, deliveries, failed, what = unpack(ARGV, i, i + 3)
    if what ~= 'keep' then
      give(failed == '1' and FAILED or FAILED .. ':' .. failed, id, 'RETRYCOUNT', deliveries,
        'IDLE', what == 'due' and LONGEST_PAUSE_MILLIS or 0)
    else
      keep_progress(id, deliveries)
    end
  end
end

-- Redis moves a group by whole entries. If it stands inside a pack, it takes that now, with the earlier events marked as handled.
local function take_begun_pack()
  local slice = read_slices('(' .. group_positions()[group], '+', 1)[1]
  if slice and slice.from > slice.first then
    read_new(1)
    give(consumer, slice.entry[1], 'RETRYCOUNT', digits((2 ^ (slice.from - slice.first) - 1) * FIRST_HANDLED))
  end
end

local function leave()
  for _, pending in ipairs(redis.call('XPENDING', EVENTS, group, '-', '+', 1000, consumer)) do
    give(NOBODY, pending[1], 'IDLE', TAKE_OVER_MILLIS)
  end
  redis.call('XGROUP', 'DELCONSUMER', EVENTS, group, consumer)
end

-- Reads the entries other than retries. Returns how many of them the group has had before, and whether another consumer
-- has pending ones.
local function take_entries(owners)
  local others_are_busy = false
  read_entries(read_own)
  if #entries > 0 then
    return #entries, false
  end
  for _, owner in ipairs(owners) do
    local role, each = role_of(owner)
    if role == RETRYING then
      for _, pending in ipairs(abandoned_by(owner, READ_AT_ONCE)) do
        give(FAILED .. each, pending[1], 'IDLE', LONGEST_PAUSE_MILLIS)
      end
    elseif role ~= FAILED then
      take_over(owner)
    end
    others_are_busy = others_are_busy or role ~= FAILED
  end
  local had_before = #entries
  read_entries(read_new)
  return had_before, others_are_busy
end

if sale_exists and sequence == 0 then
  return { SUSPENDED, suspension }
end
return unless_recovering(function(reply)
  write_even_if_full()
  if type(redis.pcall('XPENDING', EVENTS, group, '-', '+', 1).err) == 'string' then
    ensure_group(group)
  end
  if not lacks_meta and redis.call('HGET', META, 'marked:' .. group) ~= '0' then
    redis.call('HSET', META, 'marked:' .. group, '0') -- See set-group.lua.
  end
  take_report()
  local owners, failing = owners_and_failing(group)
  if count == 0 then
    take_begun_pack()
    leave()
    return append(reply, cursor, failing, -1, 0)
  end
  local had_before, others_are_busy = take_entries(owners)
  local retry, deliveries, rest_millis = nil, 0, nil
  if failing > 0 and (retry_may_hold_up or #entries == 0) then
    retry, deliveries, rest_millis = take_retry()
  end
  if others_are_busy then
    rest_millis = math.min(rest_millis or WATCH_MILLIS, WATCH_MILLIS)
  end
  append(reply, cursor, failing, rest_millis or -1, retry and 1 or 0)
  if retry then
    append(reply, deliveries)
    append_slice(reply, whole(retry))
  end
  for i, entry in ipairs(entries) do
    local has_progress = i <= had_before and size_of(entry) > 1
    append(reply, has_progress and redis.call('XPENDING', EVENTS, group, entry[1], entry[1], 1)[1][4] or 0)
    append_slice(reply, whole(entry))
  end
end)
