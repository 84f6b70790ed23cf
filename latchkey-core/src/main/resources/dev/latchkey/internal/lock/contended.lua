-- The requests of claim-release.lua where a queue, a tombstone or another holder may be in the way. It is the body of
-- a function, and returns them.

-- include "queue.lua"
-- include "release.lua"

local function claim(lock, queue, deadlines, counter, owner, lease_millis, wanted, queue_if_refused)
  local holder = holder_of(lock)
  if holder == owner then
    -- An earlier copy of this claim was granted. A late copy may ask for a shorter lease than the one
    -- in use, so the key is never shortened.
    if redis.call('PTTL', lock) < tonumber(lease_millis) then
      extend(lock, owner, lease_millis)
    end
    return GRANTED, reserve_tokens(counter, wanted)
  end
  if has_tombstone(deadlines, owner) then
    return HELD, '', -1
  end
  local first, millis_left
  if not holder then
    first, millis_left = first_waiter(queue, deadlines)
  end
  if holder or (first and first ~= owner) then
    if queue_if_refused then
      join(queue, deadlines, owner)
      wrote = true
    elseif leave(queue, deadlines, owner) and holder == SHARED then
      wake_first(lock, queue, deadlines) -- A reader may have been waiting only for this writer.
    end
    if holder then
      return HELD, shown(holder), redis.call('PTTL', lock)
    end
    return OTHERS_TURN, first, millis_left
  end
  if first then
    leave(queue, deadlines, owner)
  end
  put_owner(lock, owner, lease_millis)
  wrote = true
  return GRANTED, reserve_tokens(counter, wanted)
end

local function load_shared()
-- include "shared.lua"
end

return { claim = claim, release = release, load_shared = load_shared }
