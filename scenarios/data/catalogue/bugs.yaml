# Bugs in the code of a server's own tools, prompts and resources. The specification has no sentence for them.

- id: bugs.unhandled-exception
  binds: server
  level: bug
  tags: [bug, crash]
  sections:
    all: server/tools#error-handling
  says: A valid call gives a result or a deliberate refusal, and not an exception that no code expected.
  broken: the server's own code threw an exception that nothing handled
  help: handle this input, or refuse it with a message that tells the model what to change

- id: bugs.hidden-exception
  binds: server
  level: bug
  tags: [bug, crash]
  sections:
    all: server/tools#error-handling
  says: A valid call does not end in a bare internal error, which SDKs give for an exception that no code expected.
  broken: a valid call ended in an internal error
  help: look for the exception in the server's log; to refuse a call on purpose, give a message that says why

- id: bugs.invalid-output
  binds: server
  level: bug
  tags: [bug, crash]
  sections:
    all: server/tools#tool-result
  says: A tool returns a value that its SDK accepts as a result, and that fits its `outputSchema`.
  broken: the SDK refused what a tool returned, so the caller got an error in its place
  help: return what the output schema promises in this case too, or widen the schema

- id: bugs.failure-not-flagged
  binds: server
  level: note
  tags: [bug]
  sections:
    all: server/tools#error-handling
  says: A tool that fails says so with `isError`, as a host cannot tell it from the text.
  broken: a tool's result reads as an error, but is marked as a success
  help: "set `isError: true` on this result, or throw, so that hosts and models know that the call failed"

- id: bugs.omitted-arguments-refused
  binds: server
  level: bug
  tags: [bug]
  sections:
    all: server/tools#calling-tools
  says: "A tool that works with `arguments: {}` also works with no `arguments`, as that member is optional."
  broken: a tool that needs no arguments refused a call without the `arguments` member
  help: treat a missing `arguments` as `{}`, since some hosts leave it out when there is nothing to pass

- id: bugs.fails-in-one-era
  binds: server
  level: bug
  tags: [bug]
  sections:
    all: server/tools#calling-tools
  says: A server that speaks revisions of both eras serves a valid call in both.
  broken: a tool works in one revision, and always fails in another that the server offers
  help: make the tool work in both; from 2026-07-28 on, it must ask for input with an `input_required` result, and has no session

- id: bugs.process-died
  binds: server
  level: bug
  tags: [bug, crash]
  sections:
    all: server/tools#error-handling
  says: No valid call ends the server's process, at once or a moment after the reply.
  broken: a call ended the server's process
  help: catch the failure, also in callbacks, timers and promises that the tool starts and does not await

- id: bugs.call-hangs
  binds: server
  level: bug
  tags: [bug, crash, found-by-fuzz]
  sections:
    all: server/tools#calling-tools
  says: Every valid call returns, and leaves the server able to answer the next.
  broken: a call never returned
  help: look for a loop that cannot end on this input, a lock that is not released, or a promise that is never settled

- id: bugs.text-damaged
  binds: server
  level: bug
  tags: [bug, found-by-fuzz]
  sections:
    all: server/tools#text-content
  says: Text that a server accepts comes back as it was sent, apart from white space and letter case.
  broken: text came back damaged or cut
  help: keep the text as it is, as UTF-8, or refuse what cannot be kept

- id: bugs.garbled-value
  binds: server
  level: bug
  tags: [bug, found-by-fuzz]
  sections:
    all: server/tools#text-content
  says: A result does not hold what a runtime prints for a missing or broken value, such as `NaN` or `[object Object]`.
  broken: a result shows a missing or broken value
  help: handle the case in which this value is missing, empty or cannot be computed

- id: bugs.not-read-only
  binds: server
  level: bug
  tags: [bug, found-by-fuzz]
  sections:
    2025-03-26..: server/tools#tool
  says: A tool that is marked `readOnlyHint` changes nothing, as hosts call it without asking.
  broken: a tool that is marked read-only changed what the server gives
  help: work on a copy of the data, or remove `readOnlyHint`

- id: bugs.not-idempotent
  binds: server
  level: bug
  tags: [bug, found-by-fuzz]
  sections:
    2025-03-26..: server/tools#tool
  says: A second, equal call of a tool that is marked `idempotentHint` changes nothing more, as hosts may repeat it.
  broken: a tool that is marked idempotent had a further effect when it was repeated
  help: make the repeated call change nothing, or remove `idempotentHint`

- id: bugs.deleted-still-there
  binds: server
  level: bug
  tags: [bug, found-by-fuzz]
  sections:
    all: server/tools#calling-tools
  says: What a tool has deleted can no longer be fetched.
  broken: something that was deleted can still be fetched
  help: remove it from every store, index and cache

- id: bugs.calls-interfere
  binds: server
  level: bug
  tags: [bug, found-by-fuzz]
  sections:
    all: server/tools#calling-tools
  says: Calls that overlap keep to their own data, as hosts make several at once.
  broken: two overlapping calls mixed up or lost each other's data
  help: keep each call's data in local variables, and hold a lock across an `await` that lies between a read and a write
