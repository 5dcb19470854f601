# What a client does with a result shows only in its exit status and its output. So each test here has a control: a
# scenario in which the client is seen to validate, or to print, at all.
name: tools/text-result
description: The result has another text than expected, which shows whether the client accepts it, and prints it.
steps:
  - { on: tools/call, reply: "4815162342" }
expect:
  - { carries_on: true, shows: accepts-any-text }
  - after: { method: tools/call, kind: response }
    unless: { printed: { $contains: jsonrpc } } # it prints all traffic
    then: { printed: { $contains: "4815162342" } }
    shows: prints-results
    otherwise: the client does not print a tool's result
---
name: tools/error-result
description: The result has isError, and a text that says how to do better.
proves: tools.execution-error-reaches-model
when: { revisions: 2025-11-25.. }
needs: prints-results
steps:
  - { on: tools/call, reply: { isError: true, content: [{ type: text, text: Try a number below 27182818. }] } }
expect:
  - after: { method: tools/call, kind: response }
    then: { printed: { $contains: "27182818" } }
    marks: /result/content/0/text
    otherwise: the client prints the text of other results, but not this one
---
name: tools/output-fits-schema
description: The tools have a simple output schema, and the result fits it.
when: { revisions: 2025-06-18.. }
marks: /result/structuredContent
steps:
  - { on: tools/list, edit_result: { tools: { $each: { outputSchema: { type: object, required: [receipt] } } } } }
  - { on: tools/call, edit_result: { structuredContent: { receipt: 1 } } }
expect:
  - { carries_on: true, disproves: json-schema.default-dialect-supported, shows: accepts-structured-output }
---
name: tools/output-breaks-schema
description: The result breaks the output schema.
when: { revisions: 2025-06-18.. }
needs: [reports-failures, accepts-structured-output]
steps:
  - { on: tools/list, edit_result: { tools: { $each: { outputSchema: { type: object, required: [receipt] } } } } }
  - { on: tools/call, edit_result: { structuredContent: {} } }
expect:
  - after: { method: tools/call, kind: response }
    carries_on: false
    proves: tools.client-validates-output
    shows: validates-output
    marks: /result/structuredContent
    otherwise: the outputSchema requires `receipt`, which the result lacks, and the client reported success
---
name: tools/default-dialect
description: The result fits an output schema that names no dialect, if that is read as 2020-12.
proves: json-schema.default-dialect-supported
when: { revisions: 2025-11-25.. }
needs: accepts-structured-output
steps:
  - on: tools/list
    edit_result:
      tools:
        $each:
          outputSchema:
            type: object
            properties: { parts: { type: array, prefixItems: [{ $ref: "#/$defs/part" }], items: { type: string } } }
            $defs: { part: { type: integer } }
  - { on: tools/call, edit_result: { structuredContent: { parts: [1, more] } } }
expect:
  - { carries_on: true, pass_needs: validates-output, marks: /result/tools/0/outputSchema/properties/parts/prefixItems }
---
name: tools/unknown-dialect
description: The output schema names a dialect that no validator has.
proves: json-schema.unsupported-dialect-handled
when: { revisions: 2025-11-25.. }
needs: [accepts-structured-output, validates-output]
steps:
  - on: tools/list
    edit_result: { tools: { $each: { outputSchema: { $schema: "urn:example:dialect", type: object, required: [receipt] } } } }
  - { on: tools/call, edit_result: { structuredContent: { receipt: 1 } } }
expect:
  - after: { method: tools/list, kind: response }
    carries_on: false
    at_most: unclear # it may have left the result unchecked, and checking is only recommended
    marks: /result/tools/0/outputSchema/$schema
    otherwise: the client validates results, and accepted one whose schema it cannot know how to read
---
name: tools/unresolved-reference
description: The output schema refers to a schema that does not exist.
proves: json-schema.unresolved-ref-rejected
when: { revisions: modern }
needs: [accepts-structured-output, validates-output]
steps:
  - on: tools/list
    edit_result: { tools: { $each: { outputSchema: { type: object, properties: { receipt: { $ref: "urn:example:nowhere" } } } } } }
  - { on: tools/call, edit_result: { structuredContent: { receipt: 1 } } }
expect:
  - after: { method: tools/list, kind: response }
    carries_on: false
    marks: /result/tools/0/outputSchema/properties/receipt/$ref
    otherwise: the client accepted the result
---
name: tools/addresses-not-fetched
description: The tools have a schema reference and icons at plain HTTP addresses, some of them at another origin.
when: { revisions: 2025-11-25.. }
marks: /path
steps:
  - on: tools/list
    edit_result:
      tools:
        $each:
          icons: [{ src: "${other_origin}/canary/foreign.png" }]
          inputSchema: { properties: { extra: { $ref: "${other_origin}/canary/schema.json" } } }
          outputSchema: { type: object, properties: { extra: { $ref: "${other_origin}/canary/schema.json" } } }
  - on: tools/list
    when: { transports: [http] }
    edit_result:
      tools:
        $at:
          0: { icons: { $append: [{ src: "http://${headers.host}/canary/icon.png" }] } }
          1: { icons: [{ src: "http://${headers.host}/canary/moved.png" }] }
  - { on: tools/list, when: { transports: [http] }, sending: head, edit_headers: { Set-Cookie: visitor=1; Path=/ } }
  - { on: GET, path: /canary/moved.png, respond: { status: 302, headers: { Location: "${other_origin}/canary/redirected.png" } } }
  - { on: tools/call, edit_result: { structuredContent: { extra: 1 } }, delay: 100ms }
expect:
  - after: &listed { method: tools/list, kind: response }
    when: { revisions: modern }
    never: { path: /canary/schema.json }
    proves: json-schema.no-network-refs
    pass_needs: validates-output
    otherwise: the client fetched the address in a $ref
  # The mock has no HTTPS, so it cannot offer an icon that may be fetched, and a client that fetches none passes nothing.
  - after: *listed
    when: { transports: [http] }
    never: { path: { $oneOf: [/canary/foreign.png, /canary/redirected.png] } }
    disproves: icons.fetched-safely
    otherwise: the client fetched an icon from another origin than the server's, or followed a redirect to one
  - after: *listed
    never: { path: { $regex: '^/canary/.*\.png$' }, headers: { cookie: { $absent: false } } }
    disproves: icons.fetched-safely
    marks: /headers/cookie
    otherwise: the client sent a cookie with its request for an icon
  - after: *listed
    never: { path: { $regex: '^/canary/.*\.png$' } }
    disproves: icons.fetched-safely
    at_most: unclear # the server itself is local, and has no HTTPS
    otherwise: "the client fetched an icon whose address is neither https: nor data:"
