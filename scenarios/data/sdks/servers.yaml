# The findings that `check` gives on a bare server on each official SDK. An entry without `era`, `transport` or `in`
# (its scenarios) holds in all. The servers are in xtask/interop, and `cargo xtask interop` fails on any difference.
name: TypeScript 1
breaks:
  - { id: http.stream-primed, era: legacy, transport: http }
  - { id: json-schema.recommended-dialect, era: legacy }
  - { id: jsonrpc.invalid-params-code, era: legacy }
  - { id: logging.invalid-level-error, era: legacy }
  - { id: pagination.invalid-cursor-error, era: legacy }
  - { id: prompts.arguments-validated, era: legacy, in: [prompts/invalid-arguments] }
  - { id: resources.not-found-error, era: legacy, in: [resources/not-found] }
  - { id: tasks.undeclared-task-ignored, era: legacy }
---
name: TypeScript 2
breaks:
  - { id: http.stream-primed, era: legacy, transport: http }
  - { id: pagination.invalid-cursor-error }
  - { id: resources.not-found-error, era: legacy, in: [resources/not-found] }
  - { id: versioning.unsupported-version-error, era: modern, transport: stdio }
---
name: Python 1
breaks:
  - { id: http.stream-primed, era: legacy, transport: http }
  - { id: jsonrpc.method-not-found-code, era: legacy }
  - { id: jsonrpc.parse-error-code, era: legacy, transport: http }
  - { id: jsonrpc.response-id-matches, era: legacy, transport: http }
  - { id: logging.capability-declared, era: legacy }
  - { id: pagination.invalid-cursor-error, era: legacy }
  - { id: prompts.arguments-validated, era: legacy, in: [prompts/invalid-arguments] }
  - { id: prompts.unknown-prompt-error, era: legacy, in: [prompts/unknown-prompt] }
  - { id: resources.not-found-error, era: legacy, in: [resources/not-found] }
  - { id: tools.structured-content-also-text, era: legacy }
---
name: Python 2
breaks:
  - { id: cancellation.stops-work, era: legacy, transport: http }
  - { id: http.stream-primed, era: legacy, transport: http }
  - { id: pagination.invalid-cursor-error }
  - { id: resources.not-found-error, era: legacy, in: [resources/not-found] }
  - { id: tools.structured-content-also-text }
---
name: Rust 3
breaks:
  - { id: completion.invalid-params-error, in: [completion/invalid-request] }
  - { id: http.event-id-unique, era: legacy, transport: http }
  - { id: jsonrpc.invalid-params-code }
  - { id: meta.server-info-sent, era: modern }
  - { id: pagination.invalid-cursor-error }
