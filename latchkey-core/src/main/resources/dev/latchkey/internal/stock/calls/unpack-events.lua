-- Returns a slice's events, oldest first, each as its id, type, subject and data. Needs sale-state.lua and event-ranges.lua.
local function events_of(slice)
  local fields = slice.entry[2]
  if fields[2] ~= PACK then
    return { { slice.entry[1], fields[2], fields[4], fields[6] } }
  end
  local events, pack_parts, at, heading = {}, split(fields[6], PART), 1, nil
  for serial = slice.first, slice.to do
    if string.sub(pack_parts[at], 1, 1) == RUN then
      heading, at = split(pack_parts[at], RUN), at + 1
    end
    if serial >= slice.from then
      events[#events + 1] = { id_in(slice, serial), heading[2], pack_parts[at], heading[3] .. pack_parts[at + 1] .. heading[4] }
    end
    at = at + 2
  end
  return events
end
