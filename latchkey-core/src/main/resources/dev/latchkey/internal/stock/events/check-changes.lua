-- Tells whether a sale has changed, without writing. Like every script of a sale, it also checks the
-- points that the client has seen.
--
-- KEYS  see sale.lua
-- ->    a text that changes whenever a reader of the sale has something to do,
--       whether it is dormant (1 or 0): gone, or ended with no hold and no suspension,
--       ms until its first hold is due, 0 if it is, or -1 if none can expire
-- include "../calls/sale.lua"
if not sale_exists then
  return { (sale_id or '') .. ' ' .. (redis.call('GET', GONE) or ''), 1, -1 }
end

local revision = redis.call('HGET', META, 'revision') or ''
local epoch = string.match(epochs, '^%d*')
local version = table.concat({ sale_id, revision, epoch, digits(sequence), suspension or '', missing or '' }, ' ')
local deadline = units_held ~= '0' and not suspension and redis.call('ZRANGE', HOLDS, 0, 0, 'WITHSCORES')[2]
local is_dormant = sale_status == 'ended' and units_held == '0' and not suspension

-- No read expires a hold during a grace period, so one that is due then needs another look.
local soonest_millis = string.find(server_flags, 'g', 1, true) and 500 or 0
return { version, is_dormant and 1 or 0, deadline and math.max(soonest_millis, deadline - now_millis()) or -1 }
