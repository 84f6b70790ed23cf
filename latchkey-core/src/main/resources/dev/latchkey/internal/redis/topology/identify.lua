-- Says which server a call with these keys reaches.
--
-- KEYS  any; they are not touched
-- ->    the server's run id, or "" if the user may not know it

local info = redis.pcall('INFO', 'server')
return { type(info) == 'string' and string.match(info, 'run_id:(%x+)') or '' }
