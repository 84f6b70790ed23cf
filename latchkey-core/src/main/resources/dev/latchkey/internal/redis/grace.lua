-- Starts a server's grace period if no client has yet met it since its start or promotion.
--
-- KEYS  the server's marker: "RUN_ID PROMOTION_ID GRACE_END"
-- ARGV  run id, promotion id or "-", ms of grace if the marker is another's, ms of grace if there is none
-- ->    ms of grace left, its end by this server's clock
-- include "clock.lua"
local marker = KEYS[1]
local run_id, promotion_id, full_millis, unmarked_millis = ARGV[1], ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4])

local MARKER_MILLIS = '2592000000'

local stored = redis.call('GET', marker)
local marked_run, marked_promotion, grace_end = string.match(stored or '', '^(%S+) (%S+) (%d+)$')
if marked_run == run_id and (promotion_id == '-' or promotion_id == marked_promotion) then
  grace_end = tonumber(grace_end)
  redis.pcall('PEXPIRE', marker, MARKER_MILLIS)
else
  grace_end = now_millis() + (stored and full_millis or unmarked_millis)
  -- Deleting first lets the write through at maxmemory. If it fails all the same, each client keeps its own grace.
  redis.pcall('DEL', marker)
  redis.pcall('SET', marker, run_id .. ' ' .. promotion_id .. ' ' .. digits(grace_end), 'PX', MARKER_MILLIS)
end
-- The upper bound is for a clock that has stepped back.
return { math.max(0, math.min(full_millis, grace_end - now_millis())), grace_end }
