-- Sends one JSON-RPC request over and over, each time with a fresh id, and checks every answer.
-- Arguments: first id, least answer length, body with $ID, then each text that an answer must hold.
-- Standard input may have bearer tokens, one a line, for the requests to take in turn.
local first_id, id, shortest, template, expected
local waiting, tokens = {}, {}
right, wrong, sample = 0, 0, ""

function init(args)
  id, shortest = tonumber(args[1]), tonumber(args[2])
  first_id = id + 1
  expected = { unpack(args, 4) }
  for token in io.lines() do tokens[#tokens + 1] = token end
  if #tokens > 0 then wrk.headers["authorization"] = "Bearer $TOKEN" end
  -- Ids have ten digits, so the request's length never changes.
  template = wrk.format("POST", nil, nil, (args[3]:gsub("%$ID", "$ID_______")))
end

function request()
  id = id + 1
  local text = string.format("%d", id)
  waiting[text] = true
  local message = template:gsub("%$ID_______", text)
  if #tokens == 0 then return message end
  return (message:gsub("%$TOKEN", tokens[(id - first_id) % #tokens + 1], 1))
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
