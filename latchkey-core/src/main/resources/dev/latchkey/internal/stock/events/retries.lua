-- Where a group keeps the events whose handler has failed, and when each is tried again. Needs sale.lua.
--
-- Their entry stays pending, under consumers that never run. If it is a pack with several of them, that name ends with a colon
-- and how many. RETRYING has those that a consumer is trying just now. An entry's idle time is the time since it was tried.
local FAILED, RETRYING = 'failed', 'retrying'

-- GroupConsumer.java defines QUICK_TRIES and QUICK_PAUSE_MILLIS, for the first tries, and the constants of PendingEntry.java.
-- Below TRIES_LIMIT, an entry's count of deliveries is how often it has failed. Above that it has the group's progress in a pack.
local FIRST_PAUSE_MILLIS, LONGEST_PAUSE_MILLIS = 10000, 60000

-- Takes an entry of XPENDING.
local function millis_to_retry(pending)
  local idle_millis, tries = pending[3], pending[4] % TRIES_LIMIT
  local pause_millis = tries < QUICK_TRIES and QUICK_PAUSE_MILLIS
    or math.min(LONGEST_PAUSE_MILLIS, FIRST_PAUSE_MILLIS * 2 ^ (tries - QUICK_TRIES))
  return math.max(0, pause_millis - idle_millis)
end

-- Returns a consumer's name without the number of failed events, and that with its colon or "".
local function role_of(owner)
  return string.match(owner, '^([^:]*)(.*)$')
end

-- Returns the consumers that have pending events, and the number of those events that have failed.
local function owners_and_failing(group)
  local owners, failing = {}, 0
  for i, owner in ipairs(redis.call('XPENDING', EVENTS, group)[4] or {}) do
    local role, each = role_of(owner[1])
    owners[i] = owner[1]
    failing = failing + ((role == FAILED or role == RETRYING) and owner[2] * (tonumber(string.sub(each, 2)) or 1) or 0)
  end
  return owners, failing
end
