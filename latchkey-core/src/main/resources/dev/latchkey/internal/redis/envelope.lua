-- Wraps every script, against three traps:
--   - A demoted primary answers a script that happens to write nothing, from stale data.
--   - On Redis 8 and Valkey, a WAIT after such a script succeeds at once.
--   - A node runs a script on a migrating slot if it has all the keys, but ends it halfway if it
--     uses a key that it has just emptied. Naming a key that never exists gets TRYAGAIN instead.
--
-- KEYS  the script's, and then the guard's, in their slot
-- ARGV  the script's, and then the guard:
--         "NONE"
--         "WHOLE"  KEYS absent           only names the key
--         "PROBE"  KEYS absent           ends with a write that changes nothing, which a replica refuses
--         "MARK"   KEYS witness, absent  ends with a real write, so that WAIT covers all that the script has seen
-- ->    what the script returns

local guard = table.remove(ARGV)
local absent = guard ~= 'NONE' and table.remove(KEYS)
local witness = guard == 'MARK' and table.remove(KEYS)

-- A script may set this once it has run a write command, which makes the probe needless.
local wrote = false

-- A script that answers its postscript sets this to a function that returns the answer.
local postscript_answer

local function script()
-- the script
end

local reply = script()
if postscript_answer then
  reply[#reply + 1] = postscript_answer()
end
if guard == 'PROBE' and not wrote then
  redis.call('DEL', absent)
elseif witness then
  redis.call('DEL', absent) -- At maxmemory, only a script that has begun to write may add data.
  redis.call('SET', witness, '', 'PX', '1000')
end
return reply
