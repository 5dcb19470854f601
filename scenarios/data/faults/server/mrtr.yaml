name: modern-server-sends-request
description: Asks for the roots with a request of its own.
breaks: mrtr.no-server-requests
shows: '"method":"roots/list"'
when: { revisions: modern }
steps:
  - { on: tools/call, tool: ask_roots, send: { jsonrpc: "2.0", id: "roots-${nth}", method: roots/list } }
---
name: list-asks-for-input
description: Answers the list of templates with an input-required result.
breaks: mrtr.supported-methods-only
shows: '"resultType":"input_required"'
when: { revisions: modern }
steps:
  - on: resources/templates/list
    message: { id: { $absent: false }, params: { requestState: { $absent: true } } }
    reply: { resultType: input_required, requestState: later }
---
name: input-key-repeated
description: Uses one key for two requests for input.
breaks: mrtr.input-keys-unique
shows: '"inputRequests":{"roots"'
when: { revisions: modern }
steps:
  - on: tools/call
    tool: ask_roots
    sending: input_required
    replace: { regex: '"inputRequests":\{', with: '"inputRequests":{"roots":{"method":"roots/list"},' }
---
name: input-of-unknown-kind
description: Asks for a ping as input.
breaks: mrtr.input-request-kinds
shows: '"method":"ping"'
when: { revisions: modern }
steps:
  - { on: tools/call, tool: ask_roots, sending: input_required, edit_result: { inputRequests: { roots: { method: ping } } } }
---
name: state-not-verified
description: Serves a retry whatever its state.
breaks: mrtr.state-integrity
shows: '"result":{'
when: { revisions: modern }
steps:
  - { on: tools/call, edit: { params: { requestState: { $absent: true } } } }
---
name: state-fits-any-request
description: Takes any state that it has issued, for whichever request.
breaks: mrtr.state-bound-to-request
shows: '"result":{'
when: { revisions: modern }
steps:
  - { on: tools/call, tool: ask_user, sending: input_required, set: { issued: "${sent.result.requestState}" } }
  - { on: tools/call, tool: ask_model, params: { requestState: "${issued?}" }, edit: { params: { requestState: { $absent: true } } } }
---
name: input-required-is-empty
description: Requires input, and says neither what nor how to go on.
breaks: mrtr.result-not-empty
shows: '"result":{'
when: { revisions: modern }
steps:
  - on: tools/call
    tool: ask_user
    sending: input_required
    edit_result: { inputRequests: { $absent: true }, requestState: { $absent: true } }
---
name: input-not-declared
description: Asks for sampling, whatever the request declares.
breaks: mrtr.declared-capabilities-only
shows: '"method":"sampling/createMessage"'
when: { revisions: modern }
steps:
  - on: tools/call
    params: { _meta: { io.modelcontextprotocol/clientCapabilities: {} } }
    edit: { params: { _meta: { io.modelcontextprotocol/clientCapabilities: { sampling: {} } } } }
---
name: waits-for-the-retry
description: Loses a request that comes while an input-required result awaits its retry.
breaks: mrtr.retry-not-assumed
shows: '"method":"server/discover"'
when: { revisions: modern, transports: [stdio] }
steps:
  - { on: tools/call, set: { waiting: false } }
  - { on: tools/call, sending: input_required, set: { waiting: true } }
  - { on: server/discover, when: { variables: { waiting: true } }, nth: 1, set: { waiting: false }, drop: true }
---
name: input-not-validated
description: Takes a number for the client's roots.
breaks: mrtr.responses-validated
shows: '"result":{'
when: { revisions: modern }
steps:
  - { on: tools/call, params: { inputResponses: { roots: { $type: number } } }, reply: No roots. }
---
name: extra-input-refused
description: Fails on an answer that it did not ask for.
breaks: mrtr.extra-responses-ignored
shows: '"error":{"code":-32602'
when: { revisions: modern }
steps:
  - { on: tools/call, params: { inputResponses: { $length: 2 } }, error: { code: -32602, message: unexpected input } }
---
name: missing-input-is-an-error
description: Fails on a retry that lacks an answer.
breaks: mrtr.missing-input-asked-again
shows: '"error":{"code":-32602'
when: { revisions: modern }
steps:
  - { on: tools/call, params: { inputResponses: { $length: 0 } }, error: { code: -32602, message: input is missing } }
---
name: missing-capability-wrong-code
description: Reports a missing capability as invalid parameters.
breaks: meta.missing-capability-error
shows: '"code":-32602'
when: { revisions: modern }
steps:
  - { on: tools/call, sending: { error: { code: -32021 } }, edit: { error: { code: -32602 } } }
---
name: missing-capability-status-200
description: Sends error -32021 with status 200.
breaks: meta.missing-capability-error
shows: 'HTTP 200'
when: { revisions: modern, transports: [http] }
steps:
  - { on: tools/call, sending: { error: { code: -32021 } }, status: 200 }
---
name: state-decoded-and-not-signed
description: Keeps a price in the state as plain Base64, and refuses only a state that it cannot decode.
breaks: mrtr.state-integrity
shows: '"result":{'
when: { revisions: modern }
steps:
  # These are {"price":100} and {"price":101}.
  - { on: tools/call, tool: ask_roots, sending: input_required, edit_result: { requestState: eyJwcmljZSI6MTAwfQ== } }
  - on: tools/call
    params: { requestState: { $oneOf: [eyJwcmljZSI6MTAwfQ==, eyJwcmljZSI6MTAxfQ==] } }
    edit: { params: { requestState: { $absent: true } } }
---
name: missing-input-is-a-tool-error
description: Reports a retry that lacks an answer as a failure of the tool.
breaks: mrtr.missing-input-asked-again
shows: '"result":{'
when: { revisions: modern }
steps:
  - { on: tools/call, params: { inputResponses: { $length: 0 } }, reply: { isError: true, content: [] } }
---
name: template-asks-undeclared-input
description: Asks for the roots when a note is read, whatever the request declares.
breaks: mrtr.declared-capabilities-only
shows: '"method":"roots/list"'
when: { revisions: modern }
steps:
  - on: resources/read
    params: { uri: { $regex: "^mock://notes/" }, inputResponses: { $absent: true } }
    reply: { resultType: input_required, inputRequests: { roots: { method: roots/list } } }
---
name: state-fits-any-user
description: Signs its state, and leaves the user out of the signature.
breaks: mrtr.state-bound-to-user
shows: '"result":{'
when: { revisions: modern, transports: [http] }
authorization: {}
steps:
  - { on: tools/call, tool: ask_user, edit_headers: { Authorization: { $absent: true } } }
