-- Checks a reader's cursor. Needs event-ranges.lua.

-- Returns the reply for a cursor that is not an event of the sale, or nil. "0-0" lies before the oldest event that is
-- kept. The retention leaves the last event that it has dealt with, so a reader that is up to date always passes.
-- So does one that stands just before that anchor and wants only what follows, since it has missed nothing.
local function refuse_cursor(event_id, exclusive)
  if event_id == '0-0' or has_event(event_id) then
    return nil
  elseif exclusive and anchor and redis.call('HGET', META, 'last_trimmed') == event_id .. ' ' .. anchor
    and has_event(anchor) then
    return nil
  elseif anchor and later_event(anchor, event_id) == anchor
    and later_event(redis.call('HGET', META, 'first'), event_id) == event_id then
    return { CURSOR_GONE, 'The retention has removed the events of that time.' }
  end
  return { CURSOR_GONE, 'Redis has lost it, it is of an earlier sale of this name, or it never existed.' }
end
