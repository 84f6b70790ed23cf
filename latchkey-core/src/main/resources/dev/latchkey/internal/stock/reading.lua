-- What the scripts that read a sale share.

-- include "book.lua"

-- Runs a read once no expired hold is counted. The function appends its results to the reply.
-- Only readers of events come during a grace period. They expire nothing then, since a hold that looks
-- overdue may be one whose confirmation Redis has lost.
local function when_swept(read)
  if not sale_exists then
    return { NO_SALE }
  end
  local backlog = not string.find(server_flags, 'g', 1, true) and sweep()
  commit()
  if backlog then
    return { AGAIN }
  end
  local reply = { OK }
  read(reply)
  return reply
end

-- As when_swept, for a read of events. Those of a recovery must stay out of sight until it has ended.
local function unless_recovering(read)
  return sale_exists and recovery and { SUSPENDED, suspension } or when_swept(read)
end

-- Appends an order to a reply, if it exists: id, record, and its deadline or "".
local function append_order(reply, id)
  local record = redis.call('HGET', ORDERS, id)
  if record then
    append(reply, id, record, string.sub(record, 1, 1) == HELD and redis.call('ZSCORE', HOLDS, id) or '')
  end
end
