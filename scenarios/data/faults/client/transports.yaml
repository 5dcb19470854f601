- name: pretty-printed
  breaks: stdio.one-message-per-line
  shows: '{'
  steps:
    - sending: { method: tools/call }
      nth: 1
      before: ["{\n\"jsonrpc\": \"2.0\", \"method\": \"notifications/example\"\n}"]

- name: log-line-on-stdin
  breaks: stdio.only-messages-on-stdin
  shows: 'calling a tool'
  steps:
    - { sending: { method: tools/call }, nth: 1, before: [calling a tool] }

- name: one-read-is-one-message
  breaks: stdio.reads-any-chunking
  shows: '{"id":1,"method":"server/discover"'
  in: stdio/split-lines
  steps:
    - { receiving: { text: { $regex: '[^\n]\z' } }, fail: true }

- name: each-read-decoded-alone
  breaks: stdio.reads-any-chunking
  shows: '"text":"5 café"'
  in: stdio/split-character
  steps:
    - receiving: { message: { result: { content: [{ text: 5 café }] } } }
      edit: { message: { result: { content: [{ type: text, text: "5 caf\uFFFD\uFFFD" }] } } }

- name: long-line-is-fatal
  breaks: stdio.reads-any-chunking
  shows: '{"jsonrpc":"2.0","id":2,"result":{"tools"'
  severity: warning
  in: stdio/long-line
  steps:
    - { receiving: { data: { $length: { $min: 65536 } } }, fail: true }

- name: never-restarts
  breaks: stdio.restarts-after-exit
  shows: '(closed)'
  in: stdio/server-exits
  steps:
    - { receiving: { end: true }, fail: true }

- name: subscribes-only-once
  breaks: subscriptions.renewed-after-reconnect
  shows: '"notifications":{"toolsListChanged"'
  in: stdio/server-exits
  steps:
    - sending: { method: tools/list }
      nth: 1
      before: [{ id: listen, method: subscriptions/listen, params: { notifications: { toolsListChanged: true } } }]

- name: demands-all-it-asked-for
  breaks: subscriptions.client-checks-acknowledgment
  shows: '"notifications":{}'
  in: subscriptions/less-is-granted
  steps:
    - sending: { method: tools/list }
      nth: 1
      before: [{ id: listen, method: subscriptions/listen, params: { notifications: { toolsListChanged: true } } }]
    - { receiving: { text: { $regex: '"notifications":\{\}' } }, fail: true }

- name: stderr-is-fatal
  breaks: stdio.stderr-is-not-failure
  shows: '{"jsonrpc":"2.0","id":2,"result"'
  in: stdio/stderr
  when: { revisions: legacy }
  shell: |
    talk() {
      echo '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"sh","version":"1"}}}'
      until grep -q serverInfo "$1.out"; do sleep 0.05; done
      echo '{"jsonrpc":"2.0","method":"notifications/initialized"}'
      echo '{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"echo","arguments":{"text":"hi"}}}'
    }
    : > "$1.out"
    talk "$1" | "$1" >> "$1.out" 2> "$1.err"
    test ! -s "$1.err"

- name: stderr-never-read
  breaks: stdio.stderr-is-not-failure
  shows: '{"jsonrpc":"2.0","id":1,"result"'
  in: stdio/much-stderr
  when: { revisions: legacy }
  shell: |
    talk() {
      echo '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"sh","version":"1"}}}'
      until grep -q serverInfo "$1.out"; do sleep 0.05; done
      echo '{"jsonrpc":"2.0","method":"notifications/initialized"}'
      echo '{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"echo","arguments":{"text":"hi"}}}'
    }
    : > "$1.out"
    talk "$1" | "$1" 2>&1 >> "$1.out" | until grep -q content "$1.out"; do sleep 0.05; done

- name: kills-the-server
  breaks: stdio.shutdown-closes-stdin
  shows: '('
  when: { revisions: legacy }
  shell: |
    talk() {
      echo '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"sh","version":"1"}}}'
      until grep -q serverInfo "$1.out"; do sleep 0.05; done
      echo '{"jsonrpc":"2.0","method":"notifications/initialized"}'
      echo '{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"echo","arguments":{"text":"hi"}}}'
    }
    : > "$1.out"
    (talk "$1"; sleep 5) | "$1" >> "$1.out" &
    until grep -q content "$1.out"; do sleep 0.05; done
    kill -9 $!

- name: message-by-put
  breaks: http.message-is-own-post
  shows: 'PUT'
  when: { revisions: legacy }
  steps:
    - { sending: { method: notifications/initialized }, edit: { http: PUT } }

- name: accepts-only-json
  breaks: http.post-accept-header
  shows: 'accept: application/json'
  steps:
    - { sending: { method: tools/call }, edit: { headers: { accept: application/json } } }

- name: accepts-anything
  breaks: http.post-accept-header
  shows: 'accept: */*'
  when: { revisions: legacy }
  steps:
    - { sending: { method: notifications/initialized }, edit: { headers: { accept: "*/*" } } }

- name: reads-only-json
  breaks: http.client-reads-both-reply-forms
  shows: '{"jsonrpc":"2.0","id":1,"result"'
  in: http/streamed-replies
  steps:
    - { receiving: { event: message }, fail: true }

- name: reads-only-streams
  breaks: http.client-reads-both-reply-forms
  shows: '{"jsonrpc":"2.0","id":1,"result"'
  steps:
    - { receiving: { head: { $contains: application/json } }, fail: true }

- name: media-type-compared-whole
  breaks: http.client-reads-both-reply-forms
  shows: 'content-type: application/json; charset=utf-8'
  in: http/media-type-parameters
  steps:
    - { receiving: { head: { $contains: charset } }, fail: true }

- name: never-reconnects
  breaks: http.client-reconnects
  shows: '"data":"the last event"'
  in: http/stream-is-resumed
  steps:
    - { sending: { headers: { last-event-id: { $absent: false } } }, fail: true }

- name: retry-ignored
  breaks: http.client-respects-retry
  shows: 'last-event-id:'
  in: http/stream-is-resumed
  steps:
    - { receiving: { retry: { $absent: false } }, edit: { retry: { $absent: true } } }

- name: reconnects-without-id
  breaks: http.resumes-with-last-event-id
  shows: '{"jsonrpc":"2.0","method":"notifications/message"'
  in: http/stream-is-resumed
  steps:
    - sending: { headers: { last-event-id: { $absent: false } } }
      edit: { headers: { last-event-id: { $absent: true } } }

- name: resumes-from-the-first-id
  breaks: http.resumes-with-last-event-id
  shows: 'last-event-id:'
  in: http/stream-is-resumed
  steps:
    - { receiving: { message: { method: notifications/message } }, edit: { id: { $absent: true } } }

- name: cancels-by-disconnecting
  breaks: http.cancels-explicitly
  shows: '"method":"tools/call"'
  in: messages/slow-call
  steps:
    - sending: { method: tools/call }
      abandon: { id: x, method: tools/call, params: { name: echo } }
      after: [{ id: "after-${round}", method: ping }]
      pause: 100ms

- name: reissues-with-same-id
  breaks: http.broken-stream-reissued
  shows: '"id":3'
  in: http/stream-breaks
  steps:
    - { sending: { method: tools/call }, nth: 2, before: [{ id: 3, method: tools/call, params: { name: echo } }] }

- name: get-without-accept
  breaks: http.get-accept-header
  shows: '(no accept header)'
  steps:
    - { sending: { http: GET }, edit: { headers: { accept: { $absent: true } } } }

- name: 405-is-fatal
  breaks: http.client-tolerates-405
  shows: 'HTTP 405'
  in: http/get-and-delete-refused
  steps:
    - { receiving: { status: 405 }, fail: true }

- name: session-id-not-sent
  breaks: http.session-id-sent
  shows: '(no mcp-session-id header)'
  steps:
    - { sending: { method: tools/list }, edit: { headers: { mcp-session-id: { $absent: true } } } }

- name: session-id-not-on-get
  breaks: http.session-id-sent
  shows: '(no mcp-session-id header)'
  steps:
    - { sending: { http: GET }, edit: { headers: { mcp-session-id: { $absent: true } } } }

- name: session-id-logged
  breaks: http.session-id-kept-safe
  shows: 'mcp-session-id:'
  severity: note
  steps:
    - { receiving: { session: { $type: string } }, print: "joined ${session}" }

- name: 404-is-fatal
  breaks: http.new-session-after-404
  shows: 'HTTP 404'
  severity: warning
  in: http/session-ends
  steps:
    - { receiving: { status: 404 }, fail: true }

- name: ended-session-kept
  breaks: http.new-session-after-404
  shows: 'mcp-session-id:'
  severity: error
  in: http/session-ends
  steps:
    - { receiving: { status: 404 }, after: [{ id: x, method: tools/list }], edit: { status: 500 }, nth: 1 }

- name: goes-on-without-a-session
  breaks: http.new-session-after-404
  shows: '"method":"tools/list"'
  severity: error
  in: http/session-ends
  steps:
    - { given: { status: 404 }, sending: { method: initialize }, edit: { message: { method: tools/list, params: { $exact: {} } } } }

- name: session-left-open
  breaks: http.session-deleted
  shows: '{"jsonrpc":"2.0","id":3,"result"'
  steps:
    - { sending: { http: DELETE }, drop: true }

- name: no-version-header-on-delete
  breaks: http.version-header-sent
  shows: '(no mcp-protocol-version header)'
  when: { revisions: legacy }
  steps:
    - { sending: { http: DELETE }, edit: { headers: { mcp-protocol-version: { $absent: true } } } }

- name: no-modern-version-header
  breaks: http.version-header-sent
  shows: '(no mcp-protocol-version header)'
  steps:
    - { sending: { method: tools/call }, edit: { headers: { mcp-protocol-version: { $absent: true } } } }

- name: version-header-fixed
  breaks: http.version-header-agrees
  shows: 'mcp-protocol-version: 2025-11-25'
  in: lifecycle/older-revision
  steps:
    - { sending: { method: tools/call }, edit: { headers: { mcp-protocol-version: "2025-11-25" } } }

- name: no-name-header
  breaks: http.routing-headers-sent
  shows: '(no mcp-name header)'
  steps:
    - { sending: { method: tools/call }, edit: { headers: { mcp-name: { $absent: true } } } }

- name: no-param-header
  breaks: http.param-headers-sent
  shows: '(no mcp-param-b header)'
  in: tools/mirrored-parameters
  steps:
    - { sending: { method: tools/call }, edit: { headers: { mcp-param-b: { $absent: true } } } }

- name: header-for-absent-argument
  breaks: http.param-headers-sent
  shows: 'mcp-param-unit: null'
  in: tools/mirrored-parameters
  steps:
    - { sending: { method: tools/call }, edit: { headers: { mcp-param-unit: "null" } } }

- name: huge-integer-mirrored
  breaks: http.header-integer-safe
  shows: 'mcp-param-a: 9007199254740993'
  in: tools/mirrored-parameters
  steps:
    - sending: { method: tools/call }
      edit: { headers: { mcp-param-a: "9007199254740993" }, message: { params: { arguments: { a: 9007199254740993 } } } }

- name: invalid-tool-kept
  breaks: http.invalid-annotation-rejected
  shows: '"name":"add_numbers"'
  in: tools/invalid-mark-on-wanted-tool
  steps:
    - receiving: { message: { result: { tools: { $contains: { name: add_numbers } } } } }
      edit: { message: { result: { tools: { $at: { 0: { inputSchema: { properties: { a: { x-mcp-header: { $absent: true } } } } } } } } } }

- name: only-one-dropped-tool-logged
  breaks: http.invalid-annotation-logged
  shows: '"x-mcp-header":"a b"'
  in: tools/invalid-mark-beside-valid-tools
  steps:
    - receiving: { message: { result: { tools: { $contains: { name: other_invalid_spaced } } } } }
      edit: { message: { result: { tools: { $at: { 3: { $absent: true } } } } } }

- name: header-not-encoded
  breaks: http.header-value-encoded
  shows: 'mcp-param-text: 日本'
  in: tools/unusual-name
  steps:
    - { sending: { message: { params: { name: other_größe } } }, edit: { headers: { mcp-param-text: 日本 } } }

- name: mismatch-is-fatal
  breaks: http.relists-after-mismatch
  shows: '"code":-32020'
  in: tools/marks-change
  steps:
    - { receiving: { message: { error: { code: -32020 } } }, fail: true }

- name: header-names-in-lower-case
  breaks: http.header-names-ignore-case
  shows: 'content-type: application/json'
  in: http/capitalised-headers
  steps:
    - { receiving: { head: { $contains: Content-Type } }, fail: true }

- name: crlf-misread
  breaks: sse.client-reads-any-legal-stream
  shows: '{"jsonrpc":"2.0","id":1,"result"'
  in: sse/crlf
  steps:
    - { receiving: { text: { $regex: '\r\n' } }, fail: true }

- name: comment-misread
  breaks: sse.client-reads-any-legal-stream
  shows: '{"jsonrpc":"2.0","id":1,"result"'
  in: sse/comments
  steps:
    - { receiving: { text: { $regex: '(?m)^:' } }, fail: true }

- name: multi-line-data-misread
  breaks: sse.client-reads-any-legal-stream
  shows: '{'
  in: sse/multi-line-data
  steps:
    - { receiving: { text: { $regex: 'data:.*\ndata:' } }, fail: true }

- name: space-demanded
  breaks: sse.client-reads-any-legal-stream
  shows: '{"jsonrpc":"2.0","id":1,"result"'
  in: sse/bare-events
  steps:
    - { receiving: { text: { $regex: 'data:\{' } }, fail: true }

- name: empty-data-misread
  breaks: sse.client-reads-any-legal-stream
  shows: 'id:'
  in: sse/priming-event
  steps:
    - { receiving: { data: "", id: { $absent: false } }, fail: true }

- name: endpoint-query-lost
  breaks: sse.posts-to-endpoint
  shows: '/messages'
  steps:
    - { sending: { method: notifications/initialized }, edit: { path: /messages } }
