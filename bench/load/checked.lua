-- Sends one JSON-RPC request over and over, each time with a fresh id, and checks every answer.
-- Arguments: first id, least answer length, body with $ID, then each text that an answer must hold.
local id, shortest, template, expected
local waiting = {}
right, wrong, sample = 0, 0, ""

function init(args)
  id, shortest = tonumber(args[1]), tonumber(args[2])
  expected = { unpack(args, 4) }
  -- Ids have ten digits, so the request's length never changes.
  template = wrk.format("POST", nil, nil, (args[3]:gsub("%$ID", "$ID_______")))
end

function request()
  id = id + 1
  local text = string.format("%d", id)
  waiting[text] = true
  return (template:gsub("%$ID_______", text))
end

local function is_right(status, body)
  local answered = body:sub(1, 100):match('"id":(%d+)[,}]') or body:sub(-800):match('"id":(%d+)[,}]')
  if status ~= 200 or #body < shortest or not waiting[answered] then return false end
  waiting[answered] = nil
  for _, text in ipairs(expected) do
    if not body:find(text, 1, true) then return false end
  end
  return true
end

function response(status, _, body)
  if is_right(status, body) then
    right = right + 1
  else
    wrong, sample = wrong + 1, status .. " " .. body:sub(1, 300)
  end
end

local only_thread
function setup(thread) only_thread = thread end

function done(summary, latency)
  local errors = summary.errors
  local failed = only_thread:get("wrong") + errors.connect + errors.read + errors.write + errors.timeout
  io.write(string.format("RESULT %d %d %d %d %s\n",
    only_thread:get("right"), failed, summary.duration, latency:percentile(99), only_thread:get("sample")))
end
