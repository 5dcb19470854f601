name: progress/tokens
description: Tools, prompts and resources are requested twice at once, with a number and with text as the progress token. One that reports progress gets unusual tokens, and then none.
tags: [slow-work]
steps:
  - for_each: operations
    as: operation
    limit: 30
    steps:
      - parallel:
          - for_each: ["${operation.number}", "token-${operation.number}"]
            as: token
            steps:
              - &with-token
                request: ${operation.method}
                params: ${operation.params}
                envelope: { params: { _meta: { progressToken: "${token}" } } }
                anything: true
                may_be_slow: true
                save: seen
      - when: { variables: { seen: { notifications: { $contains: { method: notifications/progress } } } } }
        group:
          - for_each: [[0, "12", -1], ["", 9007199254740991, "a \"b\"/ü ✓"]]
            as: tokens
            steps:
              - parallel:
                  - { for_each: tokens, as: token, steps: [*with-token] }
          - { request: "${operation.method}", params: "${operation.params}", anything: true, may_be_slow: true }
---
name: progress/other-methods
description: Every method is asked for progress, which the server may or may not report.
steps:
  - for_each: requests
    as: request
    where: { method: { $not: { $oneOf: [tools/call, prompts/get, resources/read] } } }
    steps:
      - request: ${request.method}
        params: { _meta: { progressToken: "token-${request.method}" } }
        anything: true
