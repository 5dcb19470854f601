name: lifecycle/initialize
description: The handshake is completed, and pings are answered.
when: { revisions: legacy }
steps:
  - { value: "${server}", matches: { $absent: false }, proves: lifecycle.initialize-answered }
  - { request: ping, anything: true }
  - { request: ping, anything: true }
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
        anything: true
        save: answer
  # A server that died of the bad input has been reported, and gets a second chance.
  - { when: &unanswered { variables: { answer: { $not: { id: { $absent: false } } } } }, connect: main, client: { handshake: false } }
  - { when: *unanswered, request: initialize, params: { protocolVersion: "2099-12-31" }, anything: true, save: answer }
  # If it refuses, a real revision shows whether the offer or the unfamiliar capabilities were the cause.
  - when: { variables: { answer: { error: {} } } }
    group:
      - disconnect: main
      - { connect: main, client: { handshake: false } }
      - request: initialize
        params: { capabilities: { experimental: { com.example/unheard-of: {} }, unheardOf: {} } }
        proves: lifecycle.initialize-answered
        saying: initialize was refused when the client declared a capability that the server does not know
        help: ignore the capabilities that you do not know
      - value: ${answer}
        matches: { error: { $absent: true } }
        proves: lifecycle.unsupported-version-not-refused
        saying: initialize with the made-up revision 2099-12-31 got an error
  - { value: "${answer?}", matches: { result: {} }, or_skip: the server refused `initialize` with an unknown revision, proves: lifecycle.unsupported-version-not-refused }
  - value: ${answer.result.protocolVersion}
    matches: { $not: "2099-12-31" }
    disproves: lifecycle.unsupported-version-countered
    saying: the server agreed to 2099-12-31, a revision that does not exist
  - group:
      - value: ${answer.result.protocolVersion}
        matches: { $oneOf: ["${legacy.protocolVersion?}", { $not: { $regex: "^202[45]-" } }, "2025-11-25"] }
        proves: lifecycle.counter-offer-is-latest
        saying: the server offers ${answer.result.protocolVersion}, although it also speaks ${legacy.protocolVersion}
  - group:
      # It names the newest legacy revision now, so it should have agreed to that when it was offered.
      - when: { variables: { answer: { result: { protocolVersion: "2025-11-25" } } } }
        value: ${answer.result.protocolVersion}
        matches: ${legacy.protocolVersion}
        proves: lifecycle.supported-version-echoed
        saying: the server offers 2025-11-25 here, but answered with ${legacy.protocolVersion} when the client offered 2025-11-25
  - { request: ping, anything: true, timeout: 1s, or_skip: "a ping was not answered during the handshake" }
  - { notify: notifications/initialized, anything: true }
  - { request: mcp-proctor/no-such-method, anything: true }
  # A second handshake may be refused or served, but no server supports these.
  - for_each: ["1999-01-01", "2025-01-01", not-a-version]
    as: version
    steps:
      - request: initialize
        params: { protocolVersion: "${version}" }
        invalid: true
        disproves: lifecycle.unsupported-version-countered
        saying: the server agreed to ${version}, a revision that does not exist
        any_of:
          - response: { $not: { result: { protocolVersion: "${version}" } } }
          - no_reply: true
---
name: lifecycle/unknown-older-version
description: A first handshake that offers a made-up revision from between two real ones does not get it back.
when: { revisions: legacy }
client: { handshake: false }
steps:
  - request: initialize
    params: { protocolVersion: "2025-01-01" }
    result: { protocolVersion: { $capture: agreed } }
    or_skip: the server refused `initialize` with an unknown revision
  - { notify: notifications/initialized, anything: true }
  - value: ${agreed}
    matches: { $not: "2025-01-01" }
    proves: lifecycle.unsupported-version-countered
    saying: the server agreed to 2025-01-01, a revision that does not exist
---
name: lifecycle/listed-versions
description: A legacy revision that `server/discover` lists is agreed to when `initialize` offers it.
when:
  revisions: legacy
  variables: { modern: { supportedVersions: { $contains: { $oneOf: ["2025-03-26", "2025-06-18"] } } } }
  otherwise: it is only for a server that speaks 2026-07-28, and lists 2025-03-26 or 2025-06-18 beside it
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
        saying: server/discover lists ${version}, but initialize did not agree to it
      - { notify: notifications/initialized, anything: true }
