-- What the scripts that read a sale share.

-- include "book.lua"

-- Runs a read once no expired hold is counted. The function appends its results to the reply.
local function when_swept(read)
  if not sale_exists then
    return { NO_SALE }
  end
  local backlog = sweep()
  commit()
  if backlog then
    return { AGAIN }
  end
  local reply = { OK }
  read(reply)
  return reply
end

-- Appends an order to a reply, if it exists: id, record, and its deadline or "".
local function append_order(reply, id)
  local record = redis.call('HGET', ORDERS, id)
  if record then
    append(reply, id, record, string.sub(record, 1, 1) == HELD and redis.call('ZSCORE', HOLDS, id) or '')
  end
end
