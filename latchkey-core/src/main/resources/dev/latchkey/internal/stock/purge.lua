-- Deletes a sale that the caller has seen ended, unless a group has events left. UNLINK frees the
-- memory on a background thread, so this is quick at any size and leaves no half-deleted sale.
--
-- KEYS  see sale.lua
-- ARGV  sale id
-- ->    NO_SALE, or AGAIN, or OK if deleted, or OK and a group that is behind

-- include "reading.lua"

if ARGV[1] ~= sale_id then
  return { NO_SALE }
end

return when_swept(function(reply)
  local last = last_event_id()
  for _, fields in ipairs(redis.call('XINFO', 'GROUPS', EVENTS)) do
    local group = {}
    for i = 1, #fields, 2 do
      group[fields[i]] = fields[i + 1]
    end
    if group.pending > 0 or group['last-delivered-id'] ~= last then
      return append(reply, group.name)
    end
  end
  redis.call('UNLINK', unpack(KEYS))
end)
