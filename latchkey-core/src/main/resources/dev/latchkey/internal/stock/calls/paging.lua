-- Reads of many events or records, bounded in bytes as well as in number. Needs sale.lua.

local bytes_read = 0

-- Appends a stream entry to a reply: id, type, subject, data.
local function append_event(reply, entry)
  local fields = entry[2]
  append(reply, entry[1], fields[2], fields[4], fields[6])
end

-- Adds to a list of entries until it has "most". fetch(count, last) returns some entries, and whether
-- more may follow. Returns whether the source was read to its end.
local function read_entries(entries, most, fetch)
  while #entries < most and bytes_read < MAX_READ_BYTES do
    local part, more = fetch(math.min(READ_AT_ONCE, most - #entries), entries[#entries])
    for _, entry in ipairs(part) do
      entries[#entries + 1], bytes_read = entry, bytes_read + #entry[2][6]
    end
    if not more then
      return true
    end
  end
  return false
end

-- Runs XRANGE or XREVRANGE. Returns the entries, and the id of the one after them or "".
local function read_range(command, from, to, most)
  local entries = {}
  local complete = read_entries(entries, most + 1, function(count, last)
    local part = redis.call(command, EVENTS, last and '(' .. last[1] or from, to, 'COUNT', count)
    return part, #part == count
  end)
  return entries, complete and '' or table.remove(entries)[1]
end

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
