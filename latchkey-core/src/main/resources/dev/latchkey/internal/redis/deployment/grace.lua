-- Starts a server's grace period if no client has yet met it since its start or promotion.
--
-- A client that finds no marker, and knew no earlier server, can only go by the uptime. So the marker also
-- has the end of a full grace, which comes into force as soon as a client arrives that did know one.
--
-- KEYS  the server's marker: "RUN_ID PROMOTION_ID GRACE_END", and " FULL_END" if that is later
-- ARGV  run id, promotion id or "-", ms of a full grace, ms of grace if there is no marker,
--       the client knew an earlier server (1 or 0)
-- ->    ms of grace left, its end by this server's clock
-- include "../clock.lua"
local marker = KEYS[1]
local run_id, promotion_id, full_millis, unmarked_millis = ARGV[1], ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4])
local knew_another = ARGV[5] == '1'

local MARKER_MILLIS = '2592000000'

local stored = redis.call('GET', marker)
local marked_run, marked_promotion, grace_end, full_end = string.match(stored or '', '^(%S+) (%S+) (%d+) ?(%d*)$')
local is_marked = marked_run == run_id and (promotion_id == '-' or promotion_id == marked_promotion)
if is_marked then
  full_end = tonumber(full_end) or tonumber(grace_end)
  grace_end = knew_another and full_end or tonumber(grace_end)
else
  full_end, grace_end = now_millis() + full_millis, now_millis() + (stored and full_millis or unmarked_millis)
end

-- Deleting first lets the write through at maxmemory. If it fails all the same, each client keeps its own grace.
redis.pcall('DEL', marker)
local value = run_id .. ' ' .. promotion_id .. ' ' .. digits(grace_end) .. (full_end > grace_end and ' ' .. digits(full_end) or '')
local written = redis.pcall('SET', marker, value, 'PX', MARKER_MILLIS)
if not is_marked and string.find(written.err or '', 'NOREPLICAS', 1, true) then
  return redis.error_reply('NOREPLICAS The grace cannot start while holders could not put their keys back.')
end
-- The upper bound is for a clock that has stepped back.
return { math.max(0, math.min(full_millis, grace_end - now_millis())), grace_end }
