name: http/origin
description: Every kind of request is refused if its `Origin` header names another site, even one whose name begins like a local one.
when: { transports: [http, sse] }
# Its steps are in harness/src/server/rust_suite/origin.rs.
---
name: http/host
description: A local server refuses a foreign Host, alone or with the Origin that goes with it.
when: { transports: [http, sse], variables: { loopback: true }, otherwise: it is only for a server on this machine }
proves: http.host-validated
steps:
  - { request: "${harmless}", headers: { Host: mcp-proctor.invalid }, invalid: true, status: { $min: 400 } }
  - request: ${harmless}
    headers: { Host: mcp-proctor.invalid, Origin: "http://mcp-proctor.invalid" }
    invalid: true
    status: { $min: 400 }
