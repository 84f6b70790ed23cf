-- Ends an owner id: frees the lock if it is this owner's, or else takes the owner out of the queue.
-- Needs lock-key.lua and queue.lua.
--
-- KEYS  lock, queue, deadlines
-- ARGV  "release", owner id, leave a tombstone that refuses this owner's late requests (1 or 0)
-- ->    nothing

-- Returns whether it freed the lock.
local function release(lock, queue, deadlines, owner, tombstone)
  local holder = holder_of(lock)
  if holder == owner then
    remove_key(lock)
  else
    leave(queue, deadlines, owner)
    forget_backup(lock, owner)
  end
  wrote = true
  if tombstone == '1' then
    add_tombstone(deadlines, owner)
  end
  if holder == owner or not holder then
    wake_first(lock, queue, deadlines)
  end
  return holder == owner
end
