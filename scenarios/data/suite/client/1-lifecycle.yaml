name: lifecycle/slow-initialize
description: The result of initialize is slow to come.
proves: lifecycle.client-waits-for-initialize
when: { revisions: legacy }
steps:
  - { on: initialize, delay: 200ms }
---
name: lifecycle/initialize-refused
description: The server answers initialize with an error.
proves: lifecycle.handles-failed-negotiation
when: { revisions: legacy }
steps:
  - on: initialize
    error: { code: -32602, message: Unsupported protocol version, data: { supported: ["1999-01-01"] } }
expect:
  - after: { method: initialize, kind: response }
    never: { method: { $oneOf: [notifications/initialized, tools/list, tools/call] } }
    otherwise: the client went on as if initialize had succeeded
    marks: /method
  - { after: { method: initialize, kind: response }, exits: true, marks: /error, otherwise: the client hung after the error }
---
name: lifecycle/unknown-revision
description: The server chooses a revision that nobody speaks.
proves: lifecycle.client-leaves-unsupported-version
when: { revisions: legacy }
steps:
  - { on: initialize, edit_result: { protocolVersion: "1999-01-01" } }
expect:
  - after: { method: initialize, kind: response }
    never: { method: { $oneOf: [tools/list, tools/call] } }
    proves: lifecycle.client-leaves-unsupported-version
    shows: leaves-unknown-revisions
    otherwise: the client went on in the revision 1999-01-01
    marks: /result/protocolVersion
---
name: lifecycle/newest-revision
description: The server speaks only the newest revision that has a handshake.
proves: lifecycle.client-offers-latest-version
when: { revisions: ..2025-06-18, transports: [stdio, http] }
needs: leaves-unknown-revisions
mode: { revisions: 2025-11-25 }
expect:
  - given: { method: tools/list, kind: request }
    then: { method: initialize, params: { protocolVersion: { $regex: "^(2025-11|202[6-9])" } } }
    otherwise: the client works in 2025-11-25, and offers an older revision
    marks: /params/protocolVersion
---
name: lifecycle/older-revision
description: The server speaks only 2025-06-18. The client may disconnect.
when: { revisions: 2025-11-25 }
mode: { revisions: 2025-06-18 }
---
name: lifecycle/much-older-revision
description: The server speaks only 2025-03-26. The client may disconnect.
when: { revisions: 2025-06-18..2025-11-25 }
mode: { revisions: 2025-03-26 }
---
name: versioning/only-a-newer-revision
description: A modern server refuses the client's revision, and names one that the client cannot know.
when: { revisions: modern }
steps:
  - on: request
    params: { _meta: { io.modelcontextprotocol/protocolVersion: { $capture: offered } } }
    respond:
      status: 400
      body:
        jsonrpc: "2.0"
        id: ${id}
        error: { code: -32022, message: Unsupported protocol version, data: { supported: ["2099-01-01"], requested: "${offered}" } }
expect:
  - after: { error: { code: -32022 } }
    never: { method: initialize }
    proves: versioning.no-fallback-on-modern-error
    otherwise: the client sent initialize after error -32022
    pass_needs: speaks-both-eras
    marks: /method
  - after: { error: { code: -32022 } }
    never: { method: tools/call, kind: request, params: { _meta: { io.modelcontextprotocol/protocolVersion: "2099-01-01" } } }
    proves: versioning.retries-with-supported-version
    otherwise: the client called a tool in a revision that it cannot know
    marks: /params/_meta/io.modelcontextprotocol~1protocolVersion
