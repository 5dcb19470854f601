name: http/origin
description: A foreign Origin is refused on every kind of request, even if its name begins like a local one.
when: { transports: [http, sse] }
client: { listen: false }
variables: { foreign: "http://mcp-proctor.invalid" }
steps:
  - when: { variables: { loopback: true } }
    proves: http.origin-validated
    group: &every-kind-of-request
      - for_each: requests
        as: request
        steps:
          - request: ${request.method}
            params: ${request.params}
            headers: { Origin: "${foreign}" }
            invalid: true
            may_be_slow: true
            status: { $min: 400 }
            save: refusal
          - &with-403
            when:
              revisions: 2025-11-25..
              transports: [http]
              # These speak of credentials, load or a gateway.
              variables: { refusal: { status: { $type: integer, $not: { $oneOf: [401, 429, 502, 503, 504] } } } }
            group:
              - when: { revisions: legacy, variables: { refusal: { status: 404 } } }
                request: ${harmless}
                or_skip: the server has ended the session
              - { value: "${refusal}", matches: { status: 403 }, proves: http.origin-refused-with-403 }
      - for_each: ["http://localhost.mcp-proctor.invalid", "http://127.0.0.1.mcp-proctor.invalid", "https://mcp-proctor.invalid:8443"]
        as: other
        steps:
          - { request: "${harmless}", headers: { Origin: "${other}" }, invalid: true, status: { $min: 400 }, save: refusal }
          - *with-403
      - when: { revisions: legacy, transports: [http] }
        group:
          - { request: initialize, headers: { Origin: "${foreign}" }, invalid: true, status: { $min: 400 }, save: refusal }
          - *with-403
      - group:
          - notify: notifications/mcp-proctor/unknown
            headers: { Origin: "${foreign}" }
            invalid: true
            status: { $min: 400 }
      - when: { revisions: modern }
        group:
          - request: subscriptions/listen
            params: { notifications: { toolsListChanged: true } }
            headers: { Origin: "${foreign}" }
            invalid: true
            status: { $min: 400 }
      - when: { revisions: legacy }
        for_each: [GET, DELETE]
        as: method
        steps:
          - value: [ "${method}", "${session_id}" ]
            matches: { $not: [DELETE, null] }
            or_skip: there is no session to end
          - { http: "${method}", headers: { Origin: "${foreign}" }, invalid: true, timeout: 2s, status: { $min: 400 }, save: refusal }
          - { value: "${refusal}", matches: { status: { $not: { $oneOf: [404, 405, 501] } } }, or_skip: "the HTTP method is not served" }
          - *with-403
  - when: { variables: { loopback: false } }
    proves: http.remote-origin-validated
    group: *every-kind-of-request
---
name: http/host
description: A local server refuses a foreign Host, alone or with the Origin that goes with it.
when: { transports: [http, sse], variables: { loopback: true }, otherwise: the server is not local }
proves: http.host-validated
steps:
  - { request: "${harmless}", headers: { Host: mcp-proctor.invalid }, invalid: true, status: { $min: 400 } }
  - request: ${harmless}
    headers: { Host: mcp-proctor.invalid, Origin: "http://mcp-proctor.invalid" }
    invalid: true
    status: { $min: 400 }
