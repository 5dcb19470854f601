name: stdio/any-chunking
description: Only newlines delimit messages, however the bytes are cut into writes.
when: { transports: [stdio] }
proves: stdio.reads-any-chunking
steps:
  - request: ${harmless}
    spelling: [split]
    variation: { with: its line in two pieces that come a moment apart }
    help: keep an unfinished line in a buffer, however long its rest takes to come, and parse a message at each newline
  - group:
      - request: ${harmless}
        envelope: { id: in pieces é }
        spelling: [pieces]
        variation: { with: its line cut into pieces inside a character, at: é }
        help: collect bytes up to the newline and only then decode them, as a read can end inside a character
  - request: ${harmless}
    envelope: { params: { _meta: { com.example/note: short } } }
    variation: { with: an entry in its _meta that the server does not know, at: /params/_meta/com.example~1note }
    proves: jsonrpc.optional-members-accepted
  - request: ${harmless}
    envelope: { params: { _meta: { com.example/padding: { $repeat: { value: "0123456789é", times: 1000 } } } } }
    variation: { with: a line of 12 kB, at: /params/_meta/com.example~1padding }
  # Marked as invalid, since a server with a limit on size may refuse the line without reading its id.
  - request: ${harmless}
    params: { _meta: { com.example/padding: { $repeat: { value: "0123456789é", times: 8000 } } } }
    invalid: true
    unanswered: stdio.reads-any-chunking
    response: {}
    help: this line has 96 kB and takes several reads; collect them up to the newline, and raise any limit on a line's length
