-- The consumer groups of a sale's stream. They must work on a full Redis, or it could never be emptied.
-- Needs sale.lua.
local function ensure_group(group)
  write_even_if_full()
  local created = redis.pcall('XGROUP', 'CREATE', EVENTS, group, '0')
  if created.err and not string.find(created.err, 'BUSYGROUP') then
    error(created)
  end
end

local function set_position(group, event_id)
  if sequence > 0 then
    ensure_group(group)
    redis.call('XGROUP', 'SETID', EVENTS, group, event_id)
  end
end
