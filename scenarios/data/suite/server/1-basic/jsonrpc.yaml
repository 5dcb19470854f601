name: jsonrpc/unknown-method
description: A method that does not exist is refused.
steps:
  - request: mcp-proctor/no-such-method
    proves: jsonrpc.unknown-method-refused
    error: { code: { $capture: code } }
  - value: ${code}
    proves: jsonrpc.method-not-found-code
    matches: -32601
---
name: jsonrpc/unparsable-input
proves: jsonrpc.parse-error-code
steps:
  - send: '{"jsonrpc": "2.0", "method'
    any_of:
      - error: { code: -32700 }
      - no_reply: true
---
name: jsonrpc/every-method
description: One well-formed request of each method that the server has, for the rules to judge.
steps:
  - for_each: requests
    as: request
    steps:
      - request: ${request.method}
        params: ${request.params}
        anything: true
        may_be_slow: true
