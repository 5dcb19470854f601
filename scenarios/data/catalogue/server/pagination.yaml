- id: pagination.any-page-size
  binds: client
  level: must
  sections:
    all: server/utilities/pagination#pagination-model
  says: A client assumes no fixed size of page, so a short one with a cursor is not the last. Stopping at an empty one is only a warning, as it may guard against an endless list.
  broken: the client follows cursors only for pages of a certain size
  help: go on for as long as a result has `nextCursor`, however few items it holds

- id: pagination.cursor-ends
  binds: server
  level: unclear
  sections:
    ..2025-06-18: [server/utilities/pagination#response-format, schema#paginatedrequest]
    2025-11-25..: [server/utilities/pagination#response-format, schema#paginatedrequestparams]
  says: Each cursor leads to later results, and the last page has no `nextCursor`.
  broken: the server's list never reaches a last page
  help: return the entries that come after the given cursor, and leave `nextCursor` out on the last page

- id: pagination.cursors-stable
  binds: server
  level: should
  sections:
    all: server/utilities/pagination#implementation-guidelines
  says: A cursor that the server has issued works, and leads to the same place each time while the list is unchanged.
  broken: a cursor that the server issued was refused, or led somewhere else
  help: keep the list in a fixed order, let a cursor stand for a position in it, and accept the same cursor more than once

- id: pagination.stops-at-last-page
  binds: client
  level: should
  sections:
    all: server/utilities/pagination#implementation-guidelines
  says: A client takes a result without `nextCursor` as the end of the list.
  broken: the client asked for a further page after the last one
  help: stop when a result has no `nextCursor`

- id: pagination.follows-cursors
  binds: client
  level: should
  sections:
    all:
      - server/utilities/pagination#implementation-guidelines
      - server/prompts#implementation-considerations
  says: A client copes with lists that come in pages, as well as with those that come whole.
  broken: the client read only the first page of a list
  help: repeat the request with `cursor` for as long as a result has `nextCursor`

- id: pagination.cursor-opaque
  binds: client
  level: must
  sections:
    all: server/utilities/pagination#implementation-guidelines
  says: A client sends a cursor back exactly as it came, and does not interpret it.
  broken: the client sent a cursor that the server did not issue
  help: pass `nextCursor` back unchanged

- id: pagination.empty-cursor-continues
  binds: client
  level: { ..2025-11-25: unclear, 2026-07-28: must }
  sections:
    all: server/utilities/pagination#implementation-guidelines
  says: An empty string is a cursor like any other, and does not end the list.
  broken: the client took an empty cursor for the end of the list
  help: test whether `nextCursor` is present, not whether it is truthy

- id: pagination.cursor-not-persisted
  binds: client
  level: must
  sections:
    ..2025-11-25: server/utilities/pagination#implementation-guidelines
  says: A client does not carry a cursor over into another session.
  broken: the client used a cursor from an earlier session
  help: list from the start in each new session

- id: pagination.invalid-cursor-error
  binds: server
  level: should
  sections:
    all: [server/utilities/pagination#error-handling, server/utilities/pagination#implementation-guidelines]
  says: A cursor that the server does not recognize gets error -32602.
  broken: the server did not answer an invalid cursor with error -32602
  help: answer with error -32602 to a cursor that you did not issue; if the list has only one page, that is any cursor
