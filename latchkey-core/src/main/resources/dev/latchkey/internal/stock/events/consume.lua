-- Takes a consumer's report and gives it its next events: first those it still has, else those that
-- others have left for too long, and new ones if there is room after those. One failed event whose
-- pause is over may come ahead of them.
--
-- KEYS  see sale.lua
-- ARGV  group, consumer, how many (0 to leave the group), whether a retry may hold up other events (1 or 0),
--       where the search for a retry goes on, number of handled events, their ids,
--       and for each event that failed: id, how often it has failed in all
-- ->    NO_SALE, or AGAIN, or SUSPENDED, or OK, where the search goes on, the group's failing events,
--       ms for which an idle consumer may rest or -1 for until the sale changes,
--       how often the first event has failed, and for each event: id, type, subject, data

-- include "../reads/sweep-and-read.lua"
-- include "../calls/paging.lua"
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

local function read(from, most)
  local streams = redis.call('XREADGROUP', 'GROUP', group, consumer, 'COUNT', most, 'STREAMS', EVENTS, from)
  local entries = streams and streams[1][2] or {}
  return entries, #entries == most
end

local function read_own(most, last)
  return read(last and last[1] or '0', most)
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

local function take_over(entries, owner)
  read_entries(entries, count, function(most)
    local ids = {}
    for i, pending in ipairs(abandoned_by(owner, most)) do
      ids[i] = pending[1]
    end
    return #ids > 0 and redis.call('XCLAIM', EVENTS, group, consumer, 0, unpack(ids)) or {}, #ids == most
  end)
end

-- Returns a failed event that is due, and its tries. Or else nil, 0 and the ms until it is worth looking again.
local function take_retry()
  local rest_millis = cursor == '-' and LONGEST_PAUSE_MILLIS or SEARCH_MILLIS
  for _, most in ipairs(SEARCH_STEPS) do
    local failed = redis.call('XPENDING', EVENTS, group, cursor, '+', most, FAILED)
    for _, pending in ipairs(failed) do
      local id, tries, millis_left = pending[1], pending[4], millis_to_retry(pending)
      cursor, rest_millis = '(' .. id, math.min(rest_millis, millis_left)
      if millis_left == 0 then
        give(RETRYING, id)
        return redis.call('XRANGE', EVENTS, id, id)[1], tries
      end
    end
    if #failed < most then
      cursor = '-'
      return nil, 0, rest_millis
    end
  end
  return nil, 0, SEARCH_MILLIS
end

local function take_report()
  if last_handled > 6 then
    redis.call('XACK', EVENTS, group, unpack(ARGV, 7, last_handled))
  end
  for i = last_handled + 1, #ARGV, 2 do
    give(FAILED, ARGV[i], 'RETRYCOUNT', ARGV[i + 1])
  end
end

local function leave()
  for _, pending in ipairs(redis.call('XPENDING', EVENTS, group, '-', '+', 1000, consumer)) do
    give(NOBODY, pending[1], 'IDLE', TAKE_OVER_MILLIS)
  end
  redis.call('XGROUP', 'DELCONSUMER', EVENTS, group, consumer)
end

-- Returns the events other than retries, and whether another consumer has pending ones.
local function take_events(owners)
  local entries, others_are_busy = {}, false
  read_entries(entries, count, read_own)
  if #entries > 0 then
    return entries, false
  end
  for _, owner in ipairs(owners) do
    if owner == RETRYING then
      for _, pending in ipairs(abandoned_by(RETRYING, READ_AT_ONCE)) do
        give(FAILED, pending[1], 'IDLE', LONGEST_PAUSE_MILLIS)
      end
    elseif owner ~= FAILED then
      take_over(entries, owner)
    end
    others_are_busy = others_are_busy or owner ~= FAILED
  end
  read_entries(entries, count, read_new)
  return entries, others_are_busy
end

if sale_exists and sequence == 0 then
  return { SUSPENDED, suspension }
end
return unless_recovering(function(reply)
  write_even_if_full()
  if type(redis.pcall('XPENDING', EVENTS, group, '-', '+', 1).err) == 'string' then
    ensure_group(group)
  end
  take_report()
  local owners, failing = owners_and_failing(group)
  if count == 0 then
    leave()
    return append(reply, cursor, failing, -1, 0)
  end
  local entries, others_are_busy = take_events(owners)
  local retry, tries, rest_millis = nil, 0, nil
  if failing > 0 and (retry_may_hold_up or #entries == 0) then
    retry, tries, rest_millis = take_retry()
  end
  if others_are_busy then
    rest_millis = math.min(rest_millis or WATCH_MILLIS, WATCH_MILLIS)
  end
  append(reply, cursor, failing, rest_millis or -1, retry and tries or 0)
  if retry then
    append_event(reply, retry)
  end
  for _, entry in ipairs(entries) do
    append_event(reply, entry)
  end
end)
