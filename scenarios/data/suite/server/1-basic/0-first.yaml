# It comes first, because a server that fails it goes on to lose requests in most other scenarios.
name: stdio/several-in-one-write
description: Requests that arrive in one write are all answered.
when: { transports: [stdio] }
steps:
  - { request: "${harmless}", or_skip: the server refused the ordinary request that this test varies }
  - proves: stdio.reads-every-line
    parallel:
      - for_each: [1, 2, 3]
        steps:
          - { request: "${harmless}", unanswered: stdio.reads-every-line, response: {} }
