name: meta/required-fields
description: Every method refuses a request that lacks a required field, even after good ones.
when: { revisions: modern }
proves: meta.missing-fields-refused
steps:
  - for_each: requests
    as: request
    steps:
      - request: ${request.method}
        params: { _meta: { io.modelcontextprotocol/clientCapabilities: { $absent: true } } }
        envelope: { params: "${request.params}" }
        invalid: true
        status: 400
        error: { code: -32602 }
      # With no revision in it, a dual-era server cannot tell that a request is modern.
      - when: { transports: [stdio], variables: { legacy: null } }
        group:
          - request: ${request.method}
            params: { _meta: { io.modelcontextprotocol/protocolVersion: { $absent: true } } }
            envelope: { params: "${request.params}" }
            invalid: true
            error: { code: -32602 }
          - request: ${request.method}
            params: { _meta: { $absent: true } }
            envelope: { params: "${request.params}" }
            invalid: true
            error: { code: -32602 }
      - when: { transports: [http], variables: { legacy: null } }
        group:
          # The header then has nothing to agree with, so it may be blamed instead.
          - request: ${request.method}
            params: { _meta: { io.modelcontextprotocol/protocolVersion: { $absent: true } } }
            envelope: { params: "${request.params}" }
            invalid: true
            status: 400
            error: { code: { $oneOf: [-32602, -32020] } }
          - request: ${request.method}
            params: { _meta: { $absent: true } }
            envelope: { params: "${request.params}" }
            invalid: true
            status: 400
            error: { code: { $oneOf: [-32602, -32020] } }
      # A dual-era server may go by the body, and refuse it as a legacy request with no session or a foreign header.
      - when: { transports: [http], variables: { legacy: {} } }
        group:
          - request: ${request.method}
            params: { _meta: { io.modelcontextprotocol/protocolVersion: { $absent: true } } }
            envelope: { params: "${request.params}" }
            invalid: true
            status: 400
          - request: ${request.method}
            params: { _meta: { $absent: true } }
            envelope: { params: "${request.params}" }
            invalid: true
            status: 400
---
name: stateless/no-remembered-revision
description: A dual-era server does not serve a request without `_meta` as modern because earlier ones were.
when:
  revisions: modern
  transports: [stdio]
  variables: { legacy: { resultType: { $absent: true } } }
  otherwise: it is only for a server that speaks both eras, with results that differ between them
steps:
  - for_each: lists
    as: list
    limit: 1
    steps:
      - request: ${list.method}
        params: { _meta: { $absent: true } }
        invalid: true
        disproves: stateless.no-context-from-earlier-requests
        saying: ${list.method} without _meta was served in the revision of the requests before it
        any_of:
          - response: { $not: { result: { resultType: complete, _meta: { io.modelcontextprotocol/serverInfo: {} } } } }
          - no_reply: true
---
name: stateless/first-request
description: The first request of a connection is checked like any other, and needs no discovery before it.
when: { revisions: modern }
client: { handshake: false }
steps:
  - for_each: lists
    as: list
    limit: 1
    steps:
      - parallel:
          - request: ${list.method}
            params: { _meta: { io.modelcontextprotocol/protocolVersion: "2099-12-31" } }
            invalid: true
            error: { code: -32022 }
            proves: versioning.unsupported-version-error
          - request: ${list.method}
            disproves: stateless.no-context-from-earlier-requests
            saying: ${list.method} is served after server/discover, but not on a new connection, after a request in an unknown revision
            help: serve each request by its own _meta; a client need not call server/discover first
  # This process is a second connection, which spares a launch. Resources may rightly lie in a process's own folder.
  - when: { transports: [stdio] }
    for_each: lists
    as: list
    where: { name: tools }
    proves: tools.list-independent-of-connection
    steps: &compare
      - connect: main
      - { list: "${list.name}", result: { set: { $capture: here, $not: "${list.set}" } }, or_skip: "a second process has the same list, so there is no difference to look into" }
      - connect: other
      - { list: "${list.name}", result: { set: { $not: "${here}" } }, or_skip: the list has changed for every client }
      - connect: main
      - { list: "${list.name}", result: { set: "${here}", "${list.member}": { $capture: entries } }, or_skip: the list changes with time }
      - connect: other
      - list: ${list.name}
        result: { "${list.member}": "${entries}" }
        saying: two processes of the server list different ${list.name}
  - when: { transports: [stdio] }
    for_each: lists
    as: list
    where: { name: prompts }
    proves: prompts.list-independent-of-connection
    steps: *compare
---
name: stateless/several-clients
description: Requests of different clients on one connection are served alike.
when: { revisions: modern }
steps:
  - for_each: lists
    as: list
    limit: 1
    steps:
      - { request: "${list.method}", save: first, or_skip: "the list was not served" }
      - proves: stateless.interleaved-conversations
        parallel:
          - request: ${list.method}
            params: &other-client { _meta: { io.modelcontextprotocol/clientInfo: { name: another-client, version: "9.9" } } }
            save: other
            saying: ${list.method} was refused when it came from a second client on the same connection
          - { request: "${list.method}", save: again }
      - for_each: again.result
        as: member
        where: { key: "${list.member}" }
        steps:
          - value: ${first.result}
            matches: { "${list.member}": "${member.value}" }
            or_skip: the list changes by itself
          # Replicas may list different things, so a difference counts only if each name gets the same every time.
          - &own-name-again
            when: &differs { variables: { other: { result: &another { "${list.member}": { $not: { $unordered: "${member.value}" } } } } } }
            request: ${list.method}
            result: { "${list.member}": "${member.value}" }
            or_skip: the list changes by itself
          - *own-name-again
          - *own-name-again
          - &other-name-again
            when: *differs
            request: ${list.method}
            params: *other-client
            result: *another
            or_skip: the list changes by itself
          - *other-name-again
          - *other-name-again
          - value: ${other.result}
            matches: { "${list.member}": { $unordered: "${member.value}" } }
            proves: meta.identity-does-not-change-behavior
            saying: ${list.method} gives another list to a client with another name
---
name: stateless/cursor-on-another-connection
description: A second process serves the next page for the cursor of the first.
when: { revisions: modern, transports: [stdio] }
proves: stateless.any-connection
steps:
  - for_each: lists
    as: list
    steps:
      - connect: main
      - request: ${list.method}
        result: { nextCursor: { $type: string, $capture: cursor } }
        or_skip: no list has a second page
      - connect: other
      - { request: "${list.method}", params: { cursor: "${cursor}" }, anything: true, save: elsewhere }
      - connect: main
      - when: { variables: { elsewhere: { error: {} } } }
        request: ${list.method}
        params: { cursor: "${cursor}" }
        or_skip: the cursor does not work in the process that gave it either
      - value: ${elsewhere}
        matches: { error: { $absent: true } }
        saying: a cursor of ${list.method} works only in the process that gave it
