-- The consumer groups of a sale's stream. They must work at maxmemory, since a purge waits for them.
-- Needs sale.lua.
local function ensure_group(group)
  write_even_if_full()
  local created = redis.pcall('XGROUP', 'CREATE', EVENTS, group, '0')
  if created.err and not string.find(created.err, 'BUSYGROUP') then
    error(created)
  end
end

-- Returns the last event that each group was given, by the group's name.
local function group_positions()
  local positions = {}
  for _, fields in ipairs(sequence > 0 and redis.call('XINFO', 'GROUPS', EVENTS) or {}) do
    local info = {}
    for i = 1, #fields, 2 do
      info[fields[i]] = fields[i + 1]
    end
    positions[info.name] = info['last-delivered-id']
  end
  return positions
end

-- It skips a SETID that changes nothing, which Redis would still replicate and append to its log.
local function set_position(group, event_id)
  if sequence > 0 and group_positions()[group] ~= event_id then
    ensure_group(group)
    redis.call('XGROUP', 'SETID', EVENTS, group, event_id)
  end
end
