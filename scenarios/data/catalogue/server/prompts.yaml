- id: prompts.capability-declared
  binds: server
  level: must
  sections:
    all: server/prompts#capabilities
  says: A server that offers prompts declares the `prompts` capability.
  broken: the server offers prompts without declaring the `prompts` capability
  help: add `prompts` to the server's capabilities
  tags: [lasting]
  explains: [subscriptions.acknowledges-subset]

- id: prompts.list-served
  binds: server
  level: { ..2025-11-25: unclear, 2026-07-28: must }
  sections:
    all: server/prompts#capabilities
  says: A server that declares `prompts` answers `prompts/list` with a list, even an empty one.
  broken: the server declares `prompts` but did not serve `prompts/list`
  help: handle `prompts/list`, and look in the server's log if the handler throws; or drop the capability
  tags: [lasting]
  explains: [prompts.internal-error-code]

- id: prompts.list-independent-of-connection
  binds: server
  level: must
  sections:
    2026-07-28: server/prompts#capabilities
  says: The set of prompts may depend on time and on credentials, but not on the connection or on what was asked on it earlier.
  broken: the set of prompts depends on the connection or on earlier requests
  help: list the same prompts whatever was asked before; only time and the credentials of the request may change them
  tags: [lasting]
  explains: [prompts.list-change-notified]

- id: prompts.listed-is-served
  binds: server
  level: unclear
  sections:
    all: server/prompts#getting-a-prompt
  says: A prompt that the server lists can be fetched, given the arguments that it needs.
  broken: the server lists a prompt, but `prompts/get` does not find it
  help: handle `prompts/get` for every listed name

- id: prompts.list-change-notified
  binds: server
  level: should
  sections:
    all: server/prompts#list-changed-notification
  says: A server that declares `prompts.listChanged` announces each change to its prompts; from 2026-07-28, to the clients that listen for it.
  broken: the prompts changed without `notifications/prompts/list_changed`
  help: send the notification after each change, or do not declare `listChanged`

- id: prompts.name-unique
  binds: server
  level: unclear
  sections:
    all: server/prompts#prompt
  says: A name identifies one prompt, so a listing has it once.
  broken: the server lists two prompts with the same name
  help: rename or remove one of them

- id: prompts.media-encoded
  binds: server
  level: must
  sections:
    2024-11-05: server/prompts#image-content
    2025-03-26..: [server/prompts#image-content, server/prompts#audio-content]
  says: An image or a sound in a prompt has base64 data and a well-formed MIME type.
  broken: a prompt's image or audio lacks base64 data or a valid MIME type
  help: send plain base64 in `data`, and a type such as `image/png` in `mimeType`

- id: prompts.embedded-resource-complete
  binds: server
  level: must
  sections:
    all: server/prompts#embedded-resources
  says: A resource embedded in a prompt has a valid URI, and either text or a base64 blob.
  broken: a resource embedded in a prompt lacks a valid URI or contents
  help: give it a `uri`, and `text` or a base64 `blob`

- id: prompts.embedded-resource-mime-type
  binds: server
  level: unclear
  sections:
    all: server/prompts#embedded-resources
  says: A resource embedded in a prompt states its MIME type. The prose requires that, while the schema leaves it optional.
  broken: a resource embedded in a prompt has no valid MIME type
  help: set `mimeType` on the resource

- id: prompts.unknown-prompt-error
  binds: server
  level: should
  sections:
    all: server/prompts#error-handling
  says: Asking for a prompt that does not exist gives error -32602.
  broken: the server did not answer an unknown prompt with error -32602
  help: look the name up first, and answer with -32602 if it is unknown
  explains: [prompts.internal-error-code]

- id: prompts.arguments-validated
  binds: server
  level: should
  sections:
    all: [server/prompts#error-handling, server/prompts#implementation-considerations]
  says: A server checks a prompt's arguments first, and answers -32602 when a required one is missing.
  broken: the server did not answer missing or invalid prompt arguments with error -32602
  help: before filling in the prompt, answer with error -32602 if a required argument is missing or is not text
  explains: [prompts.internal-error-code]

- id: prompts.internal-error-code
  binds: server
  level: should
  sections:
    all: server/prompts#error-handling
  says: A server reports its own failure in a prompt request as -32603. A failure counts as its own if the error's message says so, or quotes a crash.
  broken: the server failed on a prompt request, and gave that a code other than -32603
  help: give an unexpected failure the error code -32603, and mend its cause

- id: prompts.injection-prevented
  binds: both
  level: must
  sections:
    all: server/prompts#security
  says: Both sides vet what goes into and comes out of a prompt, against injection and unauthorized access.
  unobservable: Only attack strings could show it.
