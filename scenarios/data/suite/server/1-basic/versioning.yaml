name: discover/implemented
when: { revisions: modern }
steps:
  - request: server/discover
    proves: discover.implemented
    unanswered: discover.implemented
    save: discovery
  - value: ${discovery.result.supportedVersions}
    matches: { $contains: "${revision}" }
    proves: discover.versions-are-served
    saying: the server answers in ${revision}, but does not list it
  # A server with no handshake can serve another revision only in this way.
  - when: { variables: { legacy: null } }
    for_each: ${discovery.result.supportedVersions}
    as: version
    where: { $type: string, $not: "${revision}" }
    limit: 3
    steps:
      - request: server/discover
        params: { _meta: { io.modelcontextprotocol/protocolVersion: "${version}" } }
        invalid: true
        response: { $not: { error: { code: -32022 } } }
        disproves: discover.versions-are-served
        saying: the server lists ${version}, but refuses it both in initialize and in _meta
---
name: versioning/unsupported-version
description: Every method refuses a revision that does not exist, and says which ones do.
when: { revisions: modern }
proves: versioning.unsupported-version-error
steps:
  - for_each: requests
    as: request
    steps:
      - request: ${request.method}
        params: { _meta: { io.modelcontextprotocol/protocolVersion: "2099-12-31" } }
        envelope: { params: "${request.params}" }
        invalid: true
        help: check the revision of every request, also after others had a good one, and answer -32022 with data.supported and data.requested
        error:
          code: -32022
          data: { supported: { $contains: "${revision}" }, requested: "2099-12-31" }
---
name: versioning/older-version
description: A revision that the server does not list is refused, even a real one.
when: { revisions: modern, variables: { legacy: null }, otherwise: it is only for a server that speaks no revision before 2026-07-28 }
proves: versioning.unsupported-version-error
steps:
  - for_each: ["1900-01-01", "2025-11-25", "2026-07-27"]
    as: version
    steps:
      - value: ${server.supportedVersions}
        matches: { $not: { $contains: "${version}" } }
        or_skip: the server lists that revision
      - request: ${harmless}
        params: { _meta: { io.modelcontextprotocol/protocolVersion: "${version}" } }
        invalid: true
        error: { code: -32022 }
---
name: versioning/initialize-refused
description: A server with no legacy revision still answers a legacy client.
when: { revisions: modern, variables: { legacy: null }, otherwise: it is only for a server that speaks no revision before 2026-07-28 }
steps:
  - request: initialize
    invalid: true
    unanswered: jsonrpc.request-answered
    any_of: [{ error: {} }, { status: { $min: 400 } }]
    help: answer initialize with an error that names the revisions that you support
---
name: versioning/removed-methods
description: A server that speaks only 2026-07-28 treats the methods which that revision removed as unknown.
when: { revisions: modern, variables: { legacy: null }, otherwise: it is only for a server that speaks no revision before 2026-07-28 }
steps:
  - for_each:
      - { method: ping, params: {} }
      - { method: logging/setLevel, params: { level: error } }
      - { method: resources/unsubscribe, params: { uri: mcp-proctor://no-such-resource } }
    as: removed
    steps:
      # Nothing forbids a method of one's own by such a name, so a result is only a warning.
      - request: ${removed.method}
        params: ${removed.params}
        error: { code: -32601 }
        proves: jsonrpc.method-not-found-code
---
name: versioning/unknown-extension
description: A request from a client with an unknown extension is served or refused, and does no harm.
when: { revisions: modern }
steps:
  - request: ${harmless}
    params:
      _meta:
        io.modelcontextprotocol/clientCapabilities: { extensions: { com.example/unheard-of: {} } }
    anything: true
---
name: versioning/eras-offer-the-same
when:
  revisions: modern
  # An older revision may rightly lack what it cannot express, such as a tool that runs as a task.
  variables: { listed_earlier: { $type: object }, legacy: { protocolVersion: "2025-11-25" } }
  otherwise: it compares with 2025-11-25, which was not played
proves: versioning.eras-offer-the-same
steps:
  - for_each: lists
    as: list
    steps:
      - { list: "${list.name}", save: now, or_skip: "the list was not served" }
      - for_each: listed_earlier
        as: earlier
        where: { key: "${list.name}" }
        steps:
          # The tools that were called in the other era may be what changed the list.
          - when: { variables: { now: { result: { keys: { $not: { $unordered: "${earlier.value}" } } } } } }
            for_each: calls
            as: call
            limit: 50
            steps:
              - { request: tools/call, params: "${call}", may_be_slow: true, anything: true }
          - { list: "${list.name}", result: { set: "${now.result.set}" }, or_skip: the list changes by itself }
          - { value: "${now.result.keys}", matches: { $unordered: "${earlier.value}" } }
