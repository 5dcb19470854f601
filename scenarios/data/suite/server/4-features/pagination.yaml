name: pagination/cursors-stable
description: Each cursor of each list works, and the first leads to the same page when it is used again.
proves: pagination.cursors-stable
steps:
  - for_each: lists
    as: list
    steps:
      - request: ${list.method}
        result: { nextCursor: { $type: string, $capture: cursor }, "${list.member}": { $capture: first } }
        or_skip: no list has a second page
      - { request: "${list.method}", params: { cursor: "${cursor}" }, result: { "${list.member}": { $capture: second } } }
      - { request: "${list.method}", result: { "${list.member}": "${first}" }, or_skip: the list changes by itself }
      - request: ${list.method}
        params: { cursor: "${cursor}" }
        result: { "${list.member}": "${second}" }
        saying: ${list.method} did not give the same page when its cursor was used again
      - list: ${list.name}
---
name: pagination/invalid-cursor
proves: pagination.invalid-cursor-error
steps:
  - for_each: lists
    as: list
    steps:
      - request: ${list.method}
        params: { cursor: mcp-proctor-no-such-cursor }
        error: { code: -32602 }
        saying: ${list.method} with a made-up cursor did not give error -32602
      - { request: "${list.method}", params: { cursor: { not: text } }, invalid: true, anything: true }
