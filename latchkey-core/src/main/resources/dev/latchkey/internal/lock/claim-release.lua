-- Claims and releases locks: any number of requests, in order. Each takes its keys from KEYS and
-- its arguments from ARGV, and appends its results to one flat array. Before them all,
-- ARGV has the registry's key of wake-registry.lua.
--
-- claim    KEYS  lock, queue, deadlines, token counter
--          ARGV  "claim", owner id, lease in ms, tokens wanted, stay in the queue if refused (1 or 0)
--          ->    GRANTED, first token, tokens reserved
--                HELD, holder, ms until its key expires (-1 if it never does)
--                OTHERS_TURN, first waiter, ms until its place lapses: free, but it is another's turn
--
-- release, keep                 see release.lua
-- claim-shared, release-shared  see shared.lua
--
-- An owner id is never used again after its release, which makes all of them safe to run twice.
-- ClaimRequest defines the results.

-- include "lock-key.lua"
-- include "tokens.lua"
-- include "interop/wake-registry.lua"

-- Lua makes each function anew in every call, so a call that has no use for these does not make them.
local function load_contended()
-- include "contended.lua"
end

local registry = ARGV[1]
local contended, shared

-- r, k and a count the results written, and the keys and arguments read.
local results, r, k, a = {}, 0, 0, 1
local KEYS, ARGV = KEYS, ARGV
while a < #ARGV do
  local verb, owner, freed = ARGV[a + 1], ARGV[a + 2], false
  local lock, queue, deadlines = KEYS[k + 1], KEYS[k + 2], KEYS[k + 3]
  if verb == 'claim' then
    local counter, lease_millis, wanted = KEYS[k + 4], ARGV[a + 3], tonumber(ARGV[a + 4])
    if not BACKUP and redis.call('EXISTS', lock, deadlines) == 0 then
      put_owner(lock, owner, lease_millis)
      wrote = true
      results[r + 1], results[r + 2], results[r + 3] = GRANTED, reserve_tokens(counter, wanted)
    else
      contended = contended or load_contended()
      results[r + 1], results[r + 2], results[r + 3] =
        contended.claim(lock, queue, deadlines, counter, owner, lease_millis, wanted, ARGV[a + 5] == '1')
    end
    r, k, a = r + 3, k + 4, a + 5
  elseif verb == 'release' then
    if ARGV[a + 3] == '0' and redis.call('EXISTS', queue) == 0 and holder_of(lock) == owner then
      remove_key(lock)
      wrote, freed = true, true
    else
      contended = contended or load_contended()
      freed = contended.release(lock, queue, deadlines, owner, ARGV[a + 3])
    end
    k, a = k + 3, a + 3
  elseif verb == 'keep' then
    contended = contended or load_contended()
    contended.release(lock, queue, deadlines, owner, ARGV[a + 3], ARGV[a + 4], ARGV[a + 5])
    k, a = k + 3, a + 5
  else
    contended = contended or load_contended()
    shared = shared or contended.load_shared()
    if verb == 'claim-shared' then
      results[r + 1], results[r + 2], results[r + 3] = shared.claim(
        lock, queue, deadlines, KEYS[k + 4], KEYS[k + 5], owner, ARGV[a + 3], tonumber(ARGV[a + 4]), ARGV[a + 5] == '1')
      r, k, a = r + 3, k + 5, a + 5
    else
      local last = a + 4 + 2 * ARGV[a + 4]
      freed = shared.release(lock, queue, deadlines, KEYS[k + 4], owner, ARGV[a + 3], a + 5, last)
      k, a = k + 4, last
    end
  end
  if freed then
    tell_registry(registry, lock)
  end
end
if shared then
  shared.wake()
end
return results
