- id: progress.token-type
  binds: both
  level: must
  sections:
    ..2025-11-25: basic/utilities/progress#progress-flow
    2026-07-28: basic/patterns/progress#progress-flow
  says: A progress token is a string or an integer.
  broken: the {peer} sent a progress token that is not a string or an integer
  help: use a string or an integer; if a request has no `progressToken`, report no progress for it

- id: progress.token-unique
  binds: both
  level: must
  sections:
    ..2025-11-25: basic/utilities/progress#progress-flow
    2026-07-28: basic/patterns/progress#progress-flow
  says: No two active requests from one sender share a progress token.
  broken: the {peer} gave two active requests the same progress token
  help: use the request's id as its token

- id: progress.increases
  binds: both
  level: must
  sections:
    ..2025-11-25: basic/utilities/progress#progress-flow
    2026-07-28: basic/patterns/progress#progress-flow
  says: Each notification for a token has a greater `progress` than the last.
  broken: the {peer} reported progress that did not increase
  help: send a notification only when the value has grown

- id: progress.message-readable
  binds: both
  level: should
  sections:
    2025-03-26..2025-11-25: basic/utilities/progress#progress-flow
    2026-07-28: basic/patterns/progress#progress-flow
  says: A progress `message` tells a person something useful.
  unobservable: Whether text is useful to a person is a judgment that no peer can make.

- id: progress.token-known
  binds: both
  level: must
  sections:
    ..2025-11-25: basic/utilities/progress#behavior-requirements
    2026-07-28: basic/patterns/progress#behavior-requirements
  says: Progress names only a token that an active request supplied, with the same type and value.
  broken: the {peer} reported progress for a token that no active request supplied
  help: copy the request's progressToken, and send nothing if it has none

- id: progress.task-keeps-token
  binds: both
  level: must
  sections:
    2025-11-25: basic/utilities/progress#behavior-requirements
  says: Progress for a task uses the token of the request that created the task, and stops when the task ends.
  broken: the {peer} reported a task's progress under another token or after its end
  help: keep the token with the task, and stop at a final status

- id: progress.tokens-tracked
  binds: both
  level: should
  sections:
    ..2025-11-25: basic/utilities/progress#implementation-notes
    2026-07-28: basic/patterns/progress#implementation-notes
  says: Both sides keep track of the active tokens.
  unobservable: It concerns internal bookkeeping. Its visible effects have their own requirements.

- id: progress.rate-limited
  binds: both
  level: should
  sections:
    ..2025-11-25: basic/utilities/progress#implementation-notes
    2026-07-28: basic/patterns/progress#implementation-notes
  says: Progress notifications are limited in rate.
  broken: the {peer} sent progress notifications in a flood
  help: send at most a few a second for each request

- id: progress.stops-after-completion
  binds: both
  level: must
  sections:
    ..2025-11-25: basic/utilities/progress#implementation-notes
    2026-07-28: basic/patterns/progress#implementation-notes
  says: Progress stops once the operation is complete.
  broken: the {peer} reported progress after its response
  help: send all progress before the response, and drop any that is still queued
