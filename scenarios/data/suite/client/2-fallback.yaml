# A legacy server turns a modern request away in many ways. A client that falls back in one of them speaks both eras,
# and must then do so in all.
name: fallback/method-not-found
description: A legacy server answers a modern request with -32601.
marks: /error/code
when: { revisions: modern, transports: [stdio, http] }
needs: speaks-both-eras
mode: { revisions: legacy }
steps:
  - on: request
    params: { _meta: { io.modelcontextprotocol/protocolVersion: { $absent: false } } }
    respond: { status: 400, body: { jsonrpc: "2.0", id: "${id}", error: { code: -32601, message: Method not found } } }
expect:
  - when: { transports: [stdio] }
    after: { kind: request, method: { $not: initialize } }
    then: { method: initialize }
    proves: versioning.fallback-on-any-error
    shows: speaks-both-eras
    otherwise: the client did not fall back to initialize
  - when: { transports: [http] }
    after: { kind: request, method: { $not: initialize } }
    then: { method: initialize }
    proves: versioning.http-falls-back
    shows: speaks-both-eras
    otherwise: the client did not fall back to initialize
  - after: { from: server, method: tools/list, result: { $absent: false } }
    never: { params: { _meta: { io.modelcontextprotocol/protocolVersion: { $absent: false } } } }
    proves: versioning.era-remembered
    otherwise: the client tried the modern era again on a server that it knew to be legacy
    marks: /method
---
name: fallback/invalid-params
description: A legacy server answers a modern request with -32602.
marks: /error/code
when: { revisions: modern, transports: [stdio] }
needs: speaks-both-eras
mode: { revisions: legacy }
steps:
  - on: request
    params: { _meta: { io.modelcontextprotocol/protocolVersion: { $absent: false } } }
    respond: { status: 400, body: { jsonrpc: "2.0", id: "${id}", error: { code: -32602, message: Invalid request parameters } } }
expect:
  - when: { transports: [stdio] }
    after: { kind: request, method: { $not: initialize } }
    then: { method: initialize }
    proves: versioning.fallback-on-any-error
    shows: speaks-both-eras
    otherwise: the client did not fall back to initialize
---
name: fallback/own-error-code
description: A legacy server answers a modern request with a code of its own.
marks: /error/code
when: { revisions: modern, transports: [stdio] }
needs: speaks-both-eras
mode: { revisions: legacy }
steps:
  - on: request
    params: { _meta: { io.modelcontextprotocol/protocolVersion: { $absent: false } } }
    respond: { status: 400, body: { jsonrpc: "2.0", id: "${id}", error: { code: -32000, message: Not initialized } } }
expect:
  - when: { transports: [stdio] }
    after: { kind: request, method: { $not: initialize } }
    then: { method: initialize }
    proves: versioning.fallback-on-any-error
    shows: speaks-both-eras
    otherwise: the client did not fall back to initialize
---
name: fallback/error-without-id
description: A legacy server refuses a modern request before it reads the id.
marks: /error/code
when: { revisions: modern, transports: [http] }
needs: speaks-both-eras
mode: { revisions: legacy }
steps:
  - on: request
    params: { _meta: { io.modelcontextprotocol/protocolVersion: { $absent: false } } }
    respond: { status: 400, body: { jsonrpc: "2.0", id: null, error: { code: -32000, message: No valid session } } }
expect:
  - when: { transports: [http] }
    after: { kind: request, method: { $not: initialize } }
    then: { method: initialize }
    proves: versioning.http-falls-back
    shows: speaks-both-eras
    otherwise: the client did not fall back to initialize
---
name: fallback/empty-400
description: A legacy server answers a modern request with 400 and no body.
marks: /status
when: { revisions: modern, transports: [http] }
needs: speaks-both-eras
mode: { revisions: legacy }
steps:
  - on: request
    params: { _meta: { io.modelcontextprotocol/protocolVersion: { $absent: false } } }
    respond: { status: 400 }
expect:
  - when: { transports: [http] }
    after: { kind: request, method: { $not: initialize } }
    then: { method: initialize }
    proves: versioning.http-falls-back
    shows: speaks-both-eras
    otherwise: the client did not fall back to initialize
---
name: fallback/silence
description: A legacy server never answers a modern request.
patience: 7 # an official SDK waits for a minute
when: { revisions: modern, transports: [stdio] }
needs: speaks-both-eras
mode: { revisions: legacy }
steps:
  - on: request
    params: { _meta: { io.modelcontextprotocol/protocolVersion: { $absent: false } } }
    drop: true
expect:
  - when: { transports: [stdio] }
    after: { kind: request, method: { $not: initialize } }
    then: { method: initialize }
    proves: versioning.fallback-on-any-error
    at_most: unclear # how long a client may wait is not said
    otherwise: the client did not fall back to initialize; if it waits longer than we did, raise --timeout
