-- The consumer groups of a sale's stream. Needs sale.lua.

local function ensure_group(group)
  local created = redis.pcall('XGROUP', 'CREATE', EVENTS, group, '0')
  if created.err and not string.find(created.err, 'BUSYGROUP') then
    error(created)
  end
end
