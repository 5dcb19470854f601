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
      - when: { variables: { read: { error: { code: { $oneOf: [-32002, -32601, -32602] } } } } }
        group:
          - { list: resources, result: { set: { $contains: "${resource.uri}" } }, or_skip: the resource is no longer listed }
          - { request: resources/read, params: { uri: "${resource.uri}" }, may_be_slow: true }
---
name: resources/read-templates
description: URIs made from each template are read. If the server says that one does not exist, it must use the error code for that.
when: { capabilities: [resources] }
steps:
  - for_each: samples.expanded
    as: uri
    limit: 200
    steps:
      - { request: resources/read, params: { uri: "${uri}" }, may_be_slow: true, anything: true, save: read }
      - when:
          variables:
            read: { error: { message: { $regex: "(?i)^(resource not found|unknown resource|no such resource)" } } }
        proves: resources.not-found-error
        group:
          - { when: { revisions: legacy }, request: resources/read, params: { uri: "${uri}" }, error: { code: -32002 } }
          - { when: { revisions: modern }, request: resources/read, params: { uri: "${uri}" }, error: { code: -32602 } }
---
name: resources/not-found
description: A URI in a foreign scheme, or one that is near to a listed one, gets the not-found error.
when: { capabilities: [resources] }
proves: resources.not-found-error
steps:
  - for_each: samples.foreign
    as: uri
    steps:
      - { when: { revisions: legacy }, request: resources/read, params: { uri: "${uri}" }, error: { code: -32002 } }
      - { when: { revisions: modern }, request: resources/read, params: { uri: "${uri}" }, error: { code: -32602 } }
  # In its own schemes, a server may have resources that it does not list.
  - for_each: samples.missing
    as: uri
    steps:
      - when: { revisions: legacy }
        request: resources/read
        params: { uri: "${uri}" }
        may_be_slow: true
        any_of: [{ error: { code: -32002 } }, &exists { result: { contents: { $length: { $min: 1 } } } }]
      - when: { revisions: modern }
        request: resources/read
        params: { uri: "${uri}" }
        may_be_slow: true
        any_of: [{ error: { code: -32602 } }, *exists]
---
name: resources/not-a-uri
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
    proves: resources.subscribe-served
    steps:
      # A server may turn down a particular resource.
      - request: resources/subscribe
        params: { uri: "${resource.uri}" }
        response: &handled { $not: { error: { code: -32601 } } }
      - { request: resources/unsubscribe, params: { uri: "${resource.uri}" }, response: *handled }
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
steps:
  - for_each: resources
    as: resource
    limit: 5
    steps:
      - when: { revisions: legacy }
        request: resources/subscribe
        params: { uri: "${resource.uri}" }
        or_skip: the subscription was refused
      - when: { revisions: modern }
        request: subscriptions/listen
        params: { notifications: { resourceSubscriptions: ["${resource.uri}"] } }
        background: listening
        anything: true
      - when: { revisions: modern }
        notification: notifications/subscriptions/acknowledged
        params: { notifications: { resourceSubscriptions: { $contains: "${resource.uri}" } } }
        timeout: 1s
        or_skip: the subscription was not acknowledged
      - group:
          - request: resources/read
            params: { uri: "${resource.uri}" }
            may_be_slow: true
            result: { contents: { $capture: before } }
            or_skip: the resource was not served
          - request: resources/read
            params: { uri: "${resource.uri}" }
            may_be_slow: true
            result: { contents: "${before}" }
            or_skip: the resource changes by itself
          - for_each: calls
            as: call
            limit: 20
            steps:
              - { request: tools/call, params: "${call}", may_be_slow: true, anything: true }
          - request: resources/read
            params: { uri: "${resource.uri}" }
            may_be_slow: true
            result: { contents: { $not: "${before}" } }
            or_skip: no tool changed the resource
          - notification: notifications/resources/updated
            params: { uri: { $contains: "${resource.uri}" } }
            timeout: 1s
            proves: resources.update-notified
      - { when: { revisions: legacy }, request: resources/unsubscribe, params: { uri: "${resource.uri}" }, anything: true }
