- id: completion.capability-declared
  binds: server
  level: must
  sections:
    2025-03-26..: server/utilities/completion#capabilities
  says: A server that completes arguments declares the `completions` capability.
  broken: the server offers completions without declaring the `completions` capability
  help: add `completions` to the server's capabilities

- id: completion.declared-is-served
  binds: server
  level: unclear
  sections:
    2025-03-26..: server/utilities/completion#capabilities
  says: A server that declares `completions` handles `completion/complete`.
  broken: the server declares `completions` but does not handle `completion/complete`
  help: handle the method, or drop the capability

- id: completion.context-sent
  binds: client
  level: unclear
  sections:
    2025-06-18..: server/utilities/completion#requesting-completions
  says: When it completes one of several arguments, a client sends those already chosen in `context.arguments`.
  unobservable: A server cannot know which arguments the user has already filled in.

- id: completion.at-most-100-values
  binds: server
  level: must
  sections:
    all: [schema#completeresult, server/utilities/completion#completion-results]
  says: One reply holds no more than 100 suggestions.
  broken: a completion has more than 100 values
  help: send the best 100, and set `hasMore`

- id: completion.counts-consistent
  binds: server
  level: unclear
  sections:
    all: server/utilities/completion#completion-results
  says: "`total` counts all matches, so it is at least the number of values sent, and `hasMore` agrees with it."
  broken: a completion's `total` or `hasMore` contradicts its values
  help: count all matches in `total`, and set `hasMore` when some were left out

- id: completion.unsupported-error
  binds: server
  level: should
  sections:
    2025-03-26..: server/utilities/completion#error-handling
  says: A server without completions answers `completion/complete` with error -32601.
  broken: a server without completions refused `completion/complete` with a code other than -32601
  help: answer with error -32601

- id: completion.invalid-params-error
  binds: server
  level: should
  sections:
    2025-03-26..: server/utilities/completion#error-handling
  says: Completing for an unknown prompt, or without a required parameter, gives error -32602.
  broken: the server did not answer an invalid completion request with error -32602
  help: check `ref` and `argument`, and answer with -32602
  explains: [completion.internal-error-code]

- id: completion.internal-error-code
  binds: server
  level: should
  sections:
    2025-03-26..: server/utilities/completion#error-handling
  says: A server reports its own failure in a completion as -32603. A failure counts as its own if the error's message says so, or quotes a crash.
  broken: the server failed on a completion, and gave that a code other than -32603
  help: give an unexpected failure the error code -32603, and mend its cause

- id: completion.suggestions-relevant
  binds: server
  level: should
  sections:
    all: server/utilities/completion#implementation-considerations
  says: A server puts the best suggestions first, and matches loosely where that helps.
  unobservable: Relevance is the server's own judgement.

- id: completion.client-economical
  binds: client
  level: should
  sections:
    all: server/utilities/completion#implementation-considerations
  says: A client debounces and caches completions, and copes with few or none.
  unobservable: It depends on the user's typing and the host's interface, which a server does not see.

- id: completion.inputs-validated
  binds: server
  level: unclear
  sections:
    all: [server/utilities/completion#security, server/utilities/completion#implementation-considerations]
  says: A server validates a completion request. The specification does not say how it then answers, but a malformed request is expected to fail.
  broken: the server served a malformed completion request
  help: check the types of `ref` and `argument`, and answer with error -32602

- id: completion.access-controlled
  binds: both
  level: must
  sections:
    all: [server/utilities/completion#security, server/utilities/completion#implementation-considerations]
  says: Completions are rate limited, and reveal nothing that the caller may not see.
  unobservable: What is sensitive is the server's own policy, and finding a rate limit would take a flood.
