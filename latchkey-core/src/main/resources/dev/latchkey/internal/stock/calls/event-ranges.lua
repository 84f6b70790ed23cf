-- Reads ranges of events, which may begin and end inside a pack; see event-queue.lua. Needs sale.lua.
--
-- A slice is some events of one entry. It has the entry, the "millis" of its id, the serial of the entry's "first" event,
-- and the serials "from" and "to" of its own.

local function size_of(entry)
  return entry[2][2] == PACK and tonumber(entry[2][4]) or 1
end

local function id_in(slice, serial)
  return slice.millis .. '-' .. digits(serial)
end

-- Returns the ms and the serial of the outermost event that a bound of XRANGE lets in, or nil if it lets in all.
local function read_bound(bound, inwards)
  local exclusive, millis, serial = string.match(bound, '^(%(?)(%d+)%-(%d+)$')
  return tonumber(millis), serial and serial + (exclusive == '(' and inwards or 0)
end

local function whole(entry)
  local millis, last = string.match(entry[1], '^(%d+)%-(%d+)$')
  local first = last - size_of(entry) + 1
  return { entry = entry, millis = millis, first = first, from = first, to = last + 0 }
end

-- Returns the slices between two bounds of XRANGE, the id of the event after them or "", and their size in bytes.
local function read_slices(low, high, most_events, backwards)
  if anchor and (low == '-' or later_event(string.match(low, '%d.*'), anchor) == anchor and low ~= '(' .. anchor) then
    low = anchor -- Earlier events only wait for the rest of their pack to leave.
  end
  local low_millis, low_serial = read_bound(low, 1)
  local high_millis, high_serial = read_bound(high, -1)
  high = high_millis and string.match(high, '%d+') .. '-' .. digits(high_serial + PACK_SIZE - 1) or high
  local slices, room, bytes, at_once = {}, most_events, 0, math.min(READ_AT_ONCE, most_events + 1)
  repeat
    local entries = backwards and redis.call('XREVRANGE', EVENTS, high, low, 'COUNT', at_once)
      or redis.call('XRANGE', EVENTS, low, high, 'COUNT', at_once)
    for _, entry in ipairs(entries) do
      local slice = whole(entry)
      local millis = tonumber(slice.millis)
      slice.from = millis == low_millis and math.max(slice.from, low_serial) or slice.from
      slice.to = millis == high_millis and math.min(slice.to, high_serial) or slice.to
      local count = slice.to - slice.from + 1
      if count > room then
        local next_serial = backwards and slice.to - room or slice.from + room
        slice[backwards and 'from' or 'to'] = next_serial + (backwards and 1 or -1)
        slices[#slices + 1] = room > 0 and slice or nil
        return slices, id_in(slice, next_serial), bytes
      elseif count > 0 then
        slices[#slices + 1], bytes = slice, bytes + #entry[2][6]
        -- The first entry never ends a page, since a ledger starts each at an event that it already has.
        room = #slices < STEP and (bytes < MAX_READ_BYTES or #slices == 1) and room - count or 0
      elseif not backwards and millis == high_millis and slice.first > high_serial then
        return slices, '', bytes
      end
    end
    local beyond = #entries == at_once and '(' .. entries[at_once][1]
    low, high = backwards and low or beyond, backwards and beyond or high
  until not beyond
  return slices, '', bytes
end

local function has_event(id)
  return #read_slices(id, id, 1) > 0
end

-- Appends a slice to a reply, for Slice.java: the entry's id, type, subject and data. For a pack, the subject is replaced by
-- its size and the slice's place in it, from 0 and with the end left out.
local function append_slice(reply, slice)
  local fields, n = slice.entry[2], #reply
  local subject = fields[2] ~= PACK and fields[4]
    or string.format('%s %d %d', fields[4], slice.from - slice.first, slice.to - slice.first + 1)
  reply[n + 1], reply[n + 2], reply[n + 3], reply[n + 4] = slice.entry[1], fields[2], subject, fields[6]
end

-- Appends the id of the next event or "", and then the slices between two bounds.
local function append_range(reply, low, high, most_events)
  local slices, next_id = read_slices(low, high, most_events)
  reply[#reply + 1] = next_id
  for _, slice in ipairs(slices) do
    append_slice(reply, slice)
  end
  return next_id
end
