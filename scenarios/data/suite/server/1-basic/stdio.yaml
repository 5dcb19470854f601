name: stdio/any-chunking
description: Only newlines delimit messages, however the bytes are cut into writes.
when: { transports: [stdio] }
proves: stdio.reads-any-chunking
steps:
  - { request: "${harmless}", or_skip: "the server refused the ordinary request that this test varies" }
  - request: ${harmless}
    envelope: { id: in pieces é }
    spelling: [pieces]
    unanswered: stdio.reads-any-chunking
  - parallel:
      - for_each: [1, 2, 3]
        steps:
          - { request: "${harmless}", unanswered: stdio.reads-any-chunking }
  - request: ${harmless}
    params: { _meta: { com.example/padding: { $repeat: { value: "0123456789é", times: 1000 } } } }
    unanswered: stdio.reads-any-chunking
    anything: true
  # Marked as invalid, since a server with a limit on size may refuse the line without reading its id.
  - request: ${harmless}
    params: { _meta: { com.example/padding: { $repeat: { value: "0123456789é", times: 8000 } } } }
    invalid: true
    unanswered: stdio.reads-any-chunking
    response: {}
