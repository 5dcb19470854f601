name: http/origin
description: Every kind of request is refused if its `Origin` header names another site, even one whose name begins like a local one, or that `Host` names too.
when: { transports: [http, sse] }
# Its steps are in harness/src/server/rust_suite/http/origin.rs.
---
name: http/host
description: A local server refuses a request whose `Host` header names another site.
when: { transports: [http, sse], variables: { loopback: true }, otherwise: it is only for a server on this machine }
# Its steps are in harness/src/server/rust_suite/http/origin.rs.
---
name: http/listening-address
description: A local server that mcp-proctor has started listens on loopback only.
when: { transports: [http, sse], variables: { loopback: true }, otherwise: it is only for a server on this machine }
# Its steps are in harness/src/server/rust_suite/http/listening.rs.
