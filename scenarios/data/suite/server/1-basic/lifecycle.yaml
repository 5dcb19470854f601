name: lifecycle/initialize
description: The handshake is completed, and pings are answered.
when: { revisions: legacy }
steps:
  - { value: "${server}", matches: { $absent: false }, proves: lifecycle.initialize-answered }
  - { request: ping, anything: true }
  - { request: ping, params: {}, anything: true }
---
name: lifecycle/unknown-version
description: A client that sends bad input first, and then offers a revision that does not exist, is offered a real one.
when: { revisions: legacy }
client: { handshake: false }
steps:
  - { send: not json, anything: true }
  - group:
      - request: initialize
        params: { protocolVersion: "2099-12-31", capabilities: { experimental: { com.example/unheard-of: {} }, unheardOf: {} } }
        envelope: { id: first }
        anything: true
        save: answer
  # A server that died of the bad input has been reported, and gets a second chance.
  - when: { variables: { answer: { $absent: true } } }
    group:
      - { connect: main, client: { handshake: false } }
      - { request: initialize, params: { protocolVersion: "2099-12-31" }, anything: true, save: answer }
  # If it refuses, a real revision shows whether the offer or the unfamiliar capabilities were the cause.
  - when: { variables: { answer: { error: {} } } }
    group:
      - disconnect: main
      - { connect: main, client: { handshake: false } }
      - request: initialize
        params: { capabilities: { experimental: { com.example/unheard-of: {} }, unheardOf: {} } }
        proves: lifecycle.initialize-answered
      - { value: "${answer}", matches: { error: { $absent: true } }, proves: lifecycle.unsupported-version-not-refused }
  - { value: "${answer?}", matches: { result: {} }, or_skip: the server refused `initialize` with an unknown revision, proves: lifecycle.unsupported-version-not-refused }
  - value: ${answer.result.protocolVersion}
    matches: { $not: "2099-12-31" }
    proves: lifecycle.unsupported-version-countered
  - group:
      - value: ${answer.result.protocolVersion}
        matches: { $oneOf: ["${legacy.protocolVersion?}", { $not: { $regex: "^202[45]-" } }, "2025-11-25"] }
        proves: lifecycle.counter-offer-is-latest
  - group:
      # It names the newest legacy revision now, so it should have agreed to that when it was offered.
      - when: { variables: { answer: { result: { protocolVersion: "2025-11-25" } } } }
        value: ${legacy.protocolVersion}
        matches: "2025-11-25"
        proves: lifecycle.supported-version-echoed
  - { request: ping, anything: true, timeout: 1s, or_skip: "a ping was not answered during the handshake" }
  - { notify: notifications/initialized, anything: true }
  - { request: mcp-proctor/no-such-method, envelope: { id: 0 }, anything: true }
  # A second handshake may be refused or served, but no server supports these.
  - for_each: ["1999-01-01", "2025-01-01", not-a-version]
    as: version
    steps:
      - request: initialize
        params: { protocolVersion: "${version}" }
        invalid: true
        proves: lifecycle.unsupported-version-countered
        any_of:
          - response: { $not: { result: { protocolVersion: "${version}" } } }
          - no_reply: true
---
name: lifecycle/listed-versions
description: A legacy revision that `server/discover` lists is agreed to when `initialize` offers it.
when:
  revisions: legacy
  variables: { modern: { supportedVersions: { $contains: { $oneOf: ["2025-03-26", "2025-06-18"] } } } }
  otherwise: the result of `server/discover` lists neither 2025-03-26 nor 2025-06-18
client: { handshake: false }
proves: lifecycle.supported-version-echoed
steps:
  - for_each: ${modern.supportedVersions}
    as: version
    where: { $oneOf: ["2025-03-26", "2025-06-18"] }
    limit: 1
    steps:
      - request: initialize
        params: { protocolVersion: "${version}" }
        result: { protocolVersion: "${version}" }
      - { notify: notifications/initialized, anything: true }
