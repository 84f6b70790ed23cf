-- Wraps every script. It prevents three kinds of wrong result:
--   - A demoted primary would answer a script that happens to write nothing, from stale data.
--     So the script ends with a write command, which a replica refuses.
--   - On Redis 8 and Valkey, a WAIT after such a script would succeed at once.
--     So a script that needs replicas ends with a real write for WAIT to confirm.
--   - A node runs a script on a migrating slot if it has all the keys, but ends it halfway if it
--     uses a key that it has just emptied. So the call names a key that never exists, and gets TRYAGAIN.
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

-- A script may set this once it has really changed something, which makes the witness needless too.
local changed_data = false

-- A script that answers its late arguments (see LateArguments.java) sets this to a function that returns the answer.
local late_answer

local function script()
-- the script
end

local reply = script()
if late_answer then
  reply[#reply + 1] = late_answer()
end
if guard == 'PROBE' and not wrote then
  redis.call('DEL', absent)
elseif witness and not changed_data then
  redis.call('DEL', absent) -- At maxmemory, only a script that has begun to write may add data.
  redis.call('SET', witness, '', 'PX', '1000')
end
return reply
