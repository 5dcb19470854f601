- id: roots.deprecated
  binds: both
  level: should
  sections:
    2026-07-28: client/roots
  says: Roots are deprecated. New implementations leave them out, and existing ones move to tool arguments, resource URIs or configuration.
  unobservable: The feature is still legal, and the wire does not show an implementation's age or plans.

- id: roots.capability-declared
  binds: client
  level: must
  sections:
    all: client/roots#capabilities
  says: A client that offers roots declares the `roots` capability; from 2026-07-28, on each request.
  broken: the client supplied roots without declaring the `roots` capability
  help: add `roots` to the client's capabilities

- id: roots.declared-is-served
  binds: client
  level: unclear
  sections:
    ..2025-11-25: client/roots#listing-roots
  says: A client that declares `roots` handles `roots/list`.
  broken: the client declares `roots` but does not handle `roots/list`
  help: handle the method, or drop the capability

- id: roots.list-change-notified
  binds: client
  level: must
  sections:
    ..2025-11-25: client/roots#root-list-changes
  says: A client that declares `roots.listChanged` announces each change to its roots.
  broken: the roots changed without `notifications/roots/list_changed`
  help: send the notification after each change, or do not declare `listChanged`

- id: roots.file-uri
  binds: client
  level: must
  sections:
    all: client/roots#root
  says: A root's `uri` is a `file://` URI.
  broken: a root's `uri` is not a `file://` URI
  help: turn the path into a URI, such as file:///home/user/project

- id: roots.unsupported-error
  binds: client
  level: should
  sections:
    ..2025-11-25: client/roots#error-handling
  says: A client without roots answers `roots/list` with error -32601.
  broken: a client without roots did not answer `roots/list` with error -32601
  help: answer methods that have no handler with -32601

- id: roots.internal-error-code
  binds: client
  level: should
  sections:
    ..2025-11-25: client/roots#error-handling
  says: A client reports its own failure to list roots as -32603.
  unobservable: A server can neither cause an internal failure harmlessly nor know that one was behind an error.

- id: roots.exposed-safely
  binds: client
  level: must
  sections:
    all: client/roots#security-considerations
  says: A client exposes only roots that it has permission for, checks them for path traversal, controls access to them, and monitors whether they are still accessible.
  broken: the client exposed a root whose path climbs out of its folder
  help: resolve each root to its real path, and check that, before you list it

- id: roots.server-stays-within
  binds: server
  level: should
  sections:
    all: [client/roots#security-considerations, client/roots#implementation-guidelines]
  says: A server works within the roots, checks paths against them, and copes when one goes away.
  unobservable: A server's file access happens off the wire, and only a traversal attack would test it.

- id: roots.user-in-control
  binds: client
  level: should
  sections:
    all: client/roots#implementation-guidelines
  says: A client asks before it exposes a root, lets the user manage roots, and checks and watches them.
  unobservable: It concerns the host's user interface and files, which never show on the wire.

- id: roots.server-survives-changes
  binds: server
  level: should
  sections:
    ..2025-11-25: client/roots#implementation-guidelines
  says: A server keeps working when the client's roots change.
  broken: the server stopped serving after `notifications/roots/list_changed`
  help: list the roots again, or ignore the notification

- id: roots.server-caches
  binds: server
  level: should
  sections:
    all: client/roots#implementation-guidelines
  says: A server caches roots where that makes sense.
  unobservable: No measure is given, and a server may ask again whenever it likes.
