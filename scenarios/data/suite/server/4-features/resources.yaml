name: resources/read
description: The listed resources can be read.
when: { capabilities: [resources] }
proves: resources.listed-is-readable
steps:
  - for_each: resources
    as: resource
    limit: 200
    steps:
      - { request: resources/read, params: { uri: "${resource.uri}" }, may_be_slow: true, anything: true, save: read }
      - { when: { variables: { read: { result: {} } } }, value: "${read.error?}", matches: { $absent: true } }
      - when:
          variables:
            read:
              error:
                $oneOf:
                  - code: { $oneOf: [-32002, -32601, -32602] }
                  - message: { $regex: "(?i)unknown resource|no such resource|resource (\\S+ )?not found" }
        group:
          - { list: resources, result: { set: { $contains: "${resource.uri}" } }, or_skip: the resource is no longer listed }
          - { request: resources/read, params: { uri: "${resource.uri}" }, may_be_slow: true }
---
name: resources/read-templates
description: URIs made from each template are read. One that cannot exist gets the not-found error.
when: { capabilities: [resources] }
# Its steps are in harness/src/server/rust_suite/features/missing_resources.rs.
---
name: resources/not-found
tags: [bad-input]
description: A URI in a foreign scheme, or one that is near to a listed one, gets the not-found error.
when: { capabilities: [resources] }
# Its steps are in harness/src/server/rust_suite/features/missing_resources.rs.
---
name: resources/not-a-uri
tags: [bad-input]
when: { capabilities: [resources] }
proves: resources.uri-validated
steps:
  - for_each: samples.foreign
    as: uri
    steps:
      - { request: resources/read, params: { uri: "${uri}" }, error: {}, or_skip: the server gives a result even for a URI that it does not list }
      - { request: resources/read, params: { uri: not a uri }, invalid: true, error: {} }
      - { request: resources/read, params: { uri: 7 }, invalid: true, any_of: [{ error: {} }, { status: 400 }] }
---
name: resources/subscribe
description: A subscription can be made and ended, and no update follows its end.
when: { revisions: legacy, capabilities: [resources.subscribe] }
steps:
  - for_each: resources
    as: resource
    limit: 3
    steps:
      # A server may turn down a particular resource.
      - { request: resources/subscribe, params: &uri { uri: "${resource.uri}" }, anything: true, save: began }
      - { request: resources/unsubscribe, params: *uri, anything: true, save: ended }
      - proves: resources.subscribe-served
        group:
          - { when: { variables: { began: { error: { code: -32601 } } } }, request: resources/subscribe, params: *uri }
          - { when: { variables: { ended: { error: { code: -32601 } } } }, request: resources/unsubscribe, params: *uri }
          - { when: { variables: { began: { result: {} }, ended: { result: {} } } }, value: "${ended.result}", matches: {} }
  - for_each: calls
    as: call
    limit: 50
    steps:
      - { request: tools/call, params: "${call}", may_be_slow: true, anything: true }
---
name: resources/updates
description: If a permitted tool changes a resource, a subscriber is told.
when:
  capabilities: [resources.subscribe]
  variables: { calls: { $length: { $min: 1 } } }
  otherwise: no tool may be called (see --call)
# Its steps are in harness/src/server/rust_suite/features/resource_updates.rs.
