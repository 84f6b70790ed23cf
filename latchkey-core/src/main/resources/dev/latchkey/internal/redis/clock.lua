-- The server's clock, read at most once per call.

local micros

local function now_micros()
  if not micros then
    local time = redis.call('TIME')
    micros = time[1] * 1000000 + time[2]
  end
  return micros
end

local function now_millis()
  return math.floor(now_micros() / 1000)
end

-- Lua's own conversion to text keeps only 14 digits.
local function digits(number)
  return string.format('%d', number)
end
