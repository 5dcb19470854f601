name: http/missing-session
description: A request without its session id is served, or refused with 400.
when: { revisions: 2025-03-26..2025-11-25, transports: [http] }
# Its steps are in harness/src/server/rust_suite/http/sessions.rs.
---
name: http/ended-session
description: An id that was never issued gets 404 and, after DELETE, so does every kind of request for the session. The next session has an unrelated id.
when: { revisions: 2025-03-26..2025-11-25, transports: [http] }
# Its steps are in harness/src/server/rust_suite/http/sessions.rs.
---
name: http/two-callers
description: Two callers use the same id at once, and each gets its own response and nothing of the other's.
when: { transports: [http, sse] }
# Its steps are in harness/src/server/rust_suite/http/callers.rs.
