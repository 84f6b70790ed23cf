-- For a read that keeps a result in the sale, and first brings it up to date with the events, one step in each call. All
-- readers share that work. A position is the id of the last event that a result allows for. Needs sale.lua.

local START = '0-0'

local function has_reached(position, event_id)
  return later_event(event_id, position) == position
end

-- Returns the event that the read must reach: the last one at its first call, which passes "". So it ends although
-- orders keep coming.
local function goal_of(passed)
  local last = last_event_id()
  return (passed == '' or has_reached(passed, last)) and last or passed
end

-- Returns whether the retention has removed events that come after this position.
local function has_missed_events(position)
  return anchor and not has_reached(position, anchor)
end
