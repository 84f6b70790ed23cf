-- For a read that keeps a result in the sale, and first brings it up to date with the events, one step in each call. All
-- readers share that work. A position is the id of the last event that a result allows for. Needs sale.lua.

local START = '0-0'

local function has_reached(position, event_id)
  return later_event(event_id, position) == position
end

-- Returns the event that the read must reach: the last one at its first call, which passes "". So it ends although
-- orders keep coming. Also returns what the next call must pass. That names the epoch, since a recovery may have given
-- the events new ids by then.
local function goal_of(passed)
  local epoch, last = string.match(epochs, '^%d*'), last_event_id()
  local goal = string.match(passed, '^' .. epoch .. ' (.+)$')
  goal = goal and not has_reached(goal, last) and goal or last
  return goal, epoch .. ' ' .. goal
end

-- Returns whether the retention has removed events that come after this position.
local function has_missed_events(position)
  return anchor and not has_reached(position, anchor)
end
