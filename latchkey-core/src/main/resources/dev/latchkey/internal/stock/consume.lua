-- Takes a consumer's report and gives it its next events: first those it still has, else those that
-- others have left for too long, and new ones if there is room after those.
--
-- KEYS  see sale.lua
-- ARGV  group, consumer, how many (0 to leave the group), ms after which events are taken over,
--       XAUTOCLAIM cursor, number of handled events, their ids, the ids of events to set aside
-- ->    NO_SALE, or AGAIN, or SUSPENDED, or OK, next cursor, and for each event: id, type, subject, data

-- include "reading.lua"
-- include "pages.lua"
-- include "groups.lua"

local group, consumer, count = ARGV[1], ARGV[2], tonumber(ARGV[3])
local take_over_millis, cursor, last_handled = ARGV[4], ARGV[5], 6 + ARGV[6]

-- A consumer that never runs. What it owns waits to be taken over.
local NOBODY = 'set-aside'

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

-- One XAUTOCLAIM looks at ten times as many events as it may take. One that takes none ends the search.
local function take_over(most)
  local claimed = redis.call('XAUTOCLAIM', EVENTS, group, consumer, take_over_millis, cursor, 'COUNT', most)
  cursor = claimed[1]
  return claimed[2], cursor ~= '0-0' and #claimed[2] > 0
end

local function give_away(id, idle_millis)
  redis.call('XCLAIM', EVENTS, group, NOBODY, 0, id, 'IDLE', idle_millis, 'JUSTID')
end

if sale_exists and sequence == 0 then
  return { SUSPENDED, suspension }
end
return unless_recovering(function(reply)
  write_even_if_full()
  if type(redis.pcall('XPENDING', EVENTS, group, '-', '+', 1).err) == 'string' then
    ensure_group(group)
  end
  if last_handled > 6 then
    redis.call('XACK', EVENTS, group, unpack(ARGV, 7, last_handled))
  end
  for i = last_handled + 1, #ARGV do
    give_away(ARGV[i], 0)
  end
  if count == 0 then
    for _, pending in ipairs(redis.call('XPENDING', EVENTS, group, '-', '+', 1000, consumer)) do
      give_away(pending[1], take_over_millis)
    end
    redis.call('XGROUP', 'DELCONSUMER', EVENTS, group, consumer)
    return append(reply, cursor)
  end
  local entries = {}
  read_entries(entries, count, read_own)
  if #entries == 0 then
    read_entries(entries, count, take_over)
    read_entries(entries, count, read_new)
  end
  append(reply, cursor)
  for _, entry in ipairs(entries) do
    append_event(reply, entry)
  end
end)
