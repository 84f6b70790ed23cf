-- The events of one call, until it commits. Needs sale.lua.
--
-- An entry of the stream costs Redis more than the rest of an order, so a call's later events share entries, called packs.
-- A pack has the id of its last event, and the others count back from that. Its subject is how many there are, and its data
-- is parts, joined by PART: for each event its subject and the middle of its data, after a heading wherever that changes.
--
-- heading  RUN, the type, RUN, what comes before the middle, RUN, what comes after it

-- The parts of the events. The first is kept apart, as if in a pack of one. The nils only preallocate.
local new_events, pack_ends, last_heading, room_in_pack = { nil, nil, nil }, {}, nil, 1

local function heading_of(kind, before, after)
  return RUN .. kind .. RUN .. before .. RUN .. after
end

local function queue_under(heading, subject, middle)
  local events = new_events
  local n = #events
  if room_in_pack == 0 then
    pack_ends[#pack_ends + 1], room_in_pack, last_heading = n, PACK_SIZE, nil
  end
  if heading ~= last_heading then
    events[n + 1], last_heading, n = heading, heading, n + 1
  end
  events[n + 1], events[n + 2], room_in_pack = subject, middle, room_in_pack - 1
end

local function queue_event(kind, subject, data)
  queue_under(heading_of(kind, '', ''), subject, data)
end

local function write_events()
  local packs = packed and (pack_ends[2] or (pack_ends[1] and room_in_pack < PACK_SIZE - 1))
  local at, id, kind, before, after = 1, nil, nil, nil, nil
  while at < (packs and pack_ends[1] or #new_events) do
    if string.byte(new_events[at]) == string.byte(RUN) then
      at, kind, before, after = at + 1, string.match(new_events[at], '^\251([^\251]*)\251([^\251]*)\251(.*)$')
    end
    at, id = at + 2, add_event(kind, new_events[at], before .. new_events[at + 1] .. after)
  end
  if packs then
    -- Redis has chosen the first event's id, so those that follow it are free.
    local millis, serial = string.match(id, '^(%d+%-)(%d+)$')
    local count = 0
    for i, before_pack in ipairs(pack_ends) do
      local size = pack_ends[i + 1] and PACK_SIZE or PACK_SIZE - room_in_pack
      count = count + size
      redis.call('XADD', EVENTS, millis .. digits(serial + count), 'type', PACK, 'subject', digits(size),
        'data', table.concat(new_events, PART, before_pack + 1, pack_ends[i + 1]))
    end
    sequence = sequence + count
    redis.call('HINCRBY', META, 'packed', digits(count - #pack_ends))
  end
end
