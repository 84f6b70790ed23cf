-- Fencing tokens. Needs clock.lua. LockScript defines MAX_LEAD_MICROS.
--
-- The counter holds the last token given out in its slot. A token is never below the server's time
-- in microseconds, so tokens go on rising when the counter is lost or out of date. That works only
-- while the counter stays near the clock, so a counter that runs ahead gives each claim only one token.

local COUNTER_MILLIS = '86400000'

-- Returns the first token and how many were reserved.
local function reserve_tokens(counter, wanted)
  local now = now_micros()
  -- The clock is nearly always ahead of the counter, and then this one command is enough.
  local last = tonumber(redis.call('SET', counter, digits(now + wanted - 1), 'PX', COUNTER_MILLIS, 'GET')) or 0
  if last < now then
    return now, wanted
  end
  local count = last - now > MAX_LEAD_MICROS and 1 or wanted
  redis.call('SET', counter, digits(last + count), 'PX', COUNTER_MILLIS)
  return last + 1, count
end
