name: http/header-mismatch
description: On every method, a header that repeats a value of the body, such as `Mcp-Method`, is refused if it differs, even in letter case alone.
when: { revisions: modern, transports: [http] }
proves: http.header-mismatch
# Its steps are in harness/src/server/rust_suite/http/headers.rs.
---
name: http/header-missing
description: On every method, a request is refused if it lacks a header that must repeat a value of the body, such as `Mcp-Method`.
when: { revisions: modern, transports: [http] }
proves: http.header-missing
# Its steps are in harness/src/server/rust_suite/http/headers.rs.
---
name: http/header-encoded
description: A header that holds a name or an argument in base64 is decoded before it is compared with the body.
when: { revisions: modern, transports: [http] }
proves: http.header-value-decoded
# Its steps are in harness/src/server/rust_suite/http/headers.rs.
---
name: http/header-malformed
description: An `Mcp-Name` or `Mcp-Param-*` header with broken base64, or with bytes beyond ASCII, is refused.
when: { revisions: modern, transports: [http] }
proves: http.header-invalid-characters
# Its steps are in harness/src/server/rust_suite/http/headers.rs.
---
name: http/param-headers
description: No header is expected for an argument without a value, integers compare as numbers, and unknown headers are ignored.
when: { revisions: modern, transports: [http] }
# Its steps are in harness/src/server/rust_suite/http/headers.rs.
