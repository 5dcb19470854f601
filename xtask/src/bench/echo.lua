-- For wrk: calls `echo` in the modern era under fresh ids, and looks for the text in each reply.
wrk.method = "POST"
wrk.headers["Accept"] = "application/json, text/event-stream"
wrk.headers["Content-Type"] = "application/json"
wrk.headers["MCP-Protocol-Version"] = "2026-07-28"
wrk.headers["Mcp-Method"] = "tools/call"
wrk.headers["Mcp-Name"] = "echo"

local rest = ',"method":"tools/call","params":{"name":"echo","arguments":{"text":"hello"},"_meta":{'
  .. '"io.modelcontextprotocol/protocolVersion":"2026-07-28",'
  .. '"io.modelcontextprotocol/clientInfo":{"name":"wrk","version":"4"},'
  .. '"io.modelcontextprotocol/clientCapabilities":{}}}}'
local id, threads = 0, {}
ok, failed = 0, 0

function setup(thread)
  table.insert(threads, thread)
end

function request()
  id = id + 1
  return wrk.format(nil, nil, nil, '{"jsonrpc":"2.0","id":' .. id .. rest)
end

function response(status, _, body)
  if status == 200 and body:find('"text":"hello"', 1, true) then ok = ok + 1 else failed = failed + 1 end
end

function done()
  print(string.format('{"ok":%d,"failed":%d}', threads[1]:get("ok"), threads[1]:get("failed")))
end
