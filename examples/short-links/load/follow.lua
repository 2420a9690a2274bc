-- A wrk script that follows random links. Its arguments are the code prefix of the links that expire during the run, the
-- number of links, and "load" or "check". In check mode, with one connection per thread, it requests only the expiring
-- links and counts each 301 for a link that had expired when the request was made. Each link's URL holds its deadline.
local ffi = require("ffi")
ffi.cdef("typedef struct { long seconds, micros; } timeval; int gettimeofday(timeval *, void *);")
local time = ffi.new("timeval")
local threads, requests = {}, {}
local asked = 0

function setup(thread)
  table.insert(threads, thread)
  thread:set("seed", #threads)
end

function init(arguments)
  math.randomseed(seed)
  counts = { gone = 0, late = 0, other = 0 }
  for n = 1, tonumber(arguments[2]) do
    if n % 10 == 0 or arguments[3] == "load" then
      table.insert(requests, wrk.format("GET", "/" .. (n % 10 == 0 and arguments[1] or "lasting") .. n))
    end
  end
  if arguments[3] == "load" then
    -- Parsing the headers in Lua would take cores from the service.
    response = nil
  end
end

function request()
  ffi.C.gettimeofday(time, nil)
  asked = tonumber(time.seconds) * 1000 + math.floor(tonumber(time.micros) / 1000)
  return requests[math.random(#requests)]
end

function response(status, headers)
  if status ~= 301 or asked >= tonumber(headers["Location"]:sub(2)) then
    local kind = status == 301 and "late" or status == 404 and "gone" or "other"
    counts[kind] = counts[kind] + 1
  end
end

function done(summary)
  local errors = summary.errors
  local total = { gone = 0, late = 0, other = errors.connect + errors.read + errors.write + errors.timeout }
  for _, thread in ipairs(threads) do
    for kind, count in pairs(thread:get("counts")) do
      total[kind] = total[kind] + count
    end
  end
  local redirects = summary.requests - errors.status
  print(("result %.0f %d %d %d"):format(redirects / summary.duration * 1e6, total.gone, total.late, total.other))
end
