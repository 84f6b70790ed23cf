-- Reads of many records, bounded in bytes as well as in number. Needs sale.lua.

local bytes_read = 0

-- Runs HSCAN from the cursor in reply[at], and leaves the next there. It passes on about "most" fields.
local function scan_hash(key, reply, at, most, take)
  local found = 0
  repeat
    local scan = redis.call('HSCAN', key, reply[at], 'COUNT', READ_AT_ONCE)
    reply[at], found = scan[1], found + #scan[2] / 2
    for i = 1, #scan[2], 2 do
      take(scan[2][i], scan[2][i + 1])
      bytes_read = bytes_read + #scan[2][i] + #scan[2][i + 1]
    end
  until reply[at] == '0' or found >= most or bytes_read >= MAX_READ_BYTES
end
