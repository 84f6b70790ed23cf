-- Where a group keeps the events whose handler has failed, and when each is tried again. Needs sale.lua.
--
-- They stay pending, under two consumers that never run. An entry's count of deliveries is how often it
-- has failed, and its idle time is the time since. RETRYING has those that a consumer is trying just now.
local FAILED, RETRYING = 'failed', 'retrying'

-- GroupConsumer.java defines QUICK_TRIES and QUICK_PAUSE_MILLIS, for the first tries.
local FIRST_PAUSE_MILLIS, LONGEST_PAUSE_MILLIS = 10000, 60000

-- Takes an entry of XPENDING.
local function millis_to_retry(pending)
  local idle_millis, tries = pending[3], pending[4]
  local pause_millis = tries < QUICK_TRIES and QUICK_PAUSE_MILLIS
    or math.min(LONGEST_PAUSE_MILLIS, FIRST_PAUSE_MILLIS * 2 ^ (tries - QUICK_TRIES))
  return math.max(0, pause_millis - idle_millis)
end

-- Returns the consumers that have pending events, and the number of those events that have failed.
local function owners_and_failing(group)
  local owners, failing = {}, 0
  for i, owner in ipairs(redis.call('XPENDING', EVENTS, group)[4] or {}) do
    owners[i] = owner[1]
    failing = failing + ((owner[1] == FAILED or owner[1] == RETRYING) and owner[2] or 0)
  end
  return owners, failing
end
