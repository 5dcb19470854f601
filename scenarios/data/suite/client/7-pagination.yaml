# The tools that the errand needs are on the last page, which is the mock's own list.
name: pagination/two-pages
description: The tools come in two pages.
marks: /result/nextCursor
steps:
  - { on: tools/list, params: { cursor: page-2 }, edit: { params: { cursor: { $absent: true } } }, pass: true }
  - { on: tools/list, reply: { tools: [{ name: other_first, inputSchema: { type: object } }], nextCursor: page-2 } }
expect:
  - after: { method: tools/list, kind: response }
    then: { method: tools/list, params: { cursor: { $type: string } } }
    proves: pagination.follows-cursors
    shows: follows-cursors
    otherwise: the client read only the first page
  - given: { result: { tools: { $contains: { name: echo } } } }
    carries_on: true
    proves: pagination.stops-at-last-page
---
name: pagination/odd-cursors
description: The cursors look like a number, JSON, and text that needs escaping.
marks: /result/nextCursor
proves: pagination.cursor-opaque
needs: follows-cursors
steps:
  - { on: tools/list, params: { cursor: "0" }, reply: { tools: [{ name: other_2, inputSchema: { type: object } }], nextCursor: '{"page": 007}' } }
  - { on: tools/list, params: { cursor: '{"page": 007}' }, reply: { tools: [{ name: other_3, inputSchema: { type: object } }], nextCursor: " a+B/é%20== " } }
  - { on: tools/list, params: { cursor: " a+B/é%20== " }, edit: { params: { cursor: { $absent: true } } }, pass: true }
  - { on: tools/list, params: { cursor: { $not: null, $absent: false } }, error: { code: -32602, message: no such cursor } }
  - { on: tools/list, reply: { tools: [{ name: other_1, inputSchema: { type: object } }], nextCursor: "0" } }
expect:
  - { then: { params: { cursor: " a+B/é%20== " } }, otherwise: the client did not reach the last page }
---
name: pagination/uneven-pages
description: A full page is followed by a shorter one and an empty one, and neither is the last.
marks: /result/nextCursor
proves: pagination.any-page-size
needs: follows-cursors
steps:
  - { on: tools/list, params: { cursor: page-2 }, reply: { tools: [{ name: other_3, inputSchema: { type: object } }], nextCursor: page-3 } }
  - { on: tools/list, params: { cursor: page-3 }, reply: { tools: [], nextCursor: page-4 } }
  - { on: tools/list, params: { cursor: page-4 }, edit: { params: { cursor: { $absent: true } } }, pass: true }
  - on: tools/list
    reply:
      tools: [{ name: other_1, inputSchema: { type: object } }, { name: other_2, inputSchema: { type: object } }]
      nextCursor: page-2
expect:
  - { then: { params: { cursor: page-3 } }, otherwise: the client took a short page for the last }
  - after: { result: { nextCursor: page-4 } }
    then: { params: { cursor: page-4 } }
    at_most: unclear # this may be a guard against an endless list, which assumes no size of page
    otherwise: the client took an empty page for the last, though it has a cursor
---
name: pagination/empty-cursor
description: The cursor of the second page is the empty string.
marks: /result/nextCursor
proves: pagination.empty-cursor-continues
needs: follows-cursors
steps:
  - { on: tools/list, params: { cursor: "" }, edit: { params: { cursor: { $absent: true } } }, pass: true }
  - { on: tools/list, reply: { tools: [{ name: other_first, inputSchema: { type: object } }], nextCursor: "" } }
expect:
  - { then: { params: { cursor: "" } }, otherwise: the client did not ask for the page whose cursor is empty }
---
name: pagination/fresh-pages
description: The first page stays fresh for an hour.
marks: /result/nextCursor
proves: caching.keyed-by-request
when: { revisions: modern }
needs: follows-cursors
steps:
  - { on: tools/list, params: { cursor: page-2 }, edit: { params: { cursor: { $absent: true } } }, pass: true }
  - on: tools/list
    reply: { tools: [{ name: other_first, inputSchema: { type: object } }], nextCursor: page-2, ttlMs: 3600000 }
expect:
  # A client with no cache meets this too.
  - { then: { params: { cursor: page-2 } }, disproves: caching.keyed-by-request, otherwise: the client did not ask for the second page }
---
name: pagination/cursor-expires
description: The first cursor is refused. The client may give up.
when: { revisions: modern }
needs: follows-cursors
steps:
  - { on: tools/list, params: { cursor: { $type: string } }, error: { code: -32602, message: the cursor has expired } }
  - { on: tools/list, nth: 1, reply: { tools: [{ name: other_first, inputSchema: { type: object } }], nextCursor: old } }
