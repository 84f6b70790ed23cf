-- Defines trim() if the retention may remove anything now, and else leaves it nil. Needs sale-state.lua.
--
-- trim() takes one step if it is due, and writes it at once, so it must come before any other change. A caller that writes
-- anyway lets it note when to look again; otherwise it writes nothing unless it removes something.
local trim = retention and not suspension and not string.find(server_flags, 'g', 1, true) and function(may_postpone)
  -- Under steady trade, a pause gathers enough events to be worth the look at the groups.
  local PAUSE_MILLIS = 50
  local wait = (redis.call('HGET', META, 'trim_at') or 0) - now_millis()
  if wait > 0 and wait <= PAUSE_MILLIS then
    return
  end
-- include "../calls/event-ranges.lua"
-- include "../calls/unpack-events.lua"
-- include "lingering.lua"
-- include "trim-step.lua"
end
