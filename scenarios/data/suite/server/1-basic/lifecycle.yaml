name: lifecycle/initialize
description: The handshake is completed, and a request follows it.
when: { revisions: legacy }
steps:
  - value: ${server}
    matches: { $type: object }
    proves: lifecycle.initialize-answered
  - request: ${harmless}
    anything: true
