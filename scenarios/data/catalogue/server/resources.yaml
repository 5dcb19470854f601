- id: resources.capability-declared
  binds: server
  level: must
  sections:
    all: server/resources#capabilities
  says: A server that offers resources declares the `resources` capability.
  broken: the server offers resources without declaring the `resources` capability
  help: add `resources` to the server's capabilities
  tags: [lasting]
  explains: [tools.embedded-resources-capability, subscriptions.acknowledges-subset]

- id: resources.list-served
  binds: server
  level: { ..2025-11-25: unclear, 2026-07-28: must }
  sections:
    all: server/resources#capabilities
  says: A server that declares `resources` answers `resources/list` with a list, even an empty one.
  broken: the server declares `resources` but did not serve `resources/list`
  help: handle `resources/list`, and look in the server's log if the handler throws; or drop the capability
  tags: [lasting]
  explains: [resources.internal-error-code]

- id: resources.list-independent-of-connection
  binds: server
  level: must
  sections:
    2026-07-28: server/resources#capabilities
  says: The set of resources may depend on time and on credentials, but not on the connection or on what was asked on it earlier.
  broken: the set of resources depends on the connection or on earlier requests
  help: list the same resources whatever was asked before; only time and the credentials of the request may change them
  tags: [lasting]
  explains: [resources.list-change-notified]

- id: resources.listed-is-readable
  binds: server
  level: unclear
  sections:
    all: server/resources#reading-resources
  says: A resource that the server lists can be read.
  broken: the server lists a resource, but `resources/read` does not find it
  help: handle `resources/read` for every listed URI

- id: resources.list-change-notified
  binds: server
  level: should
  sections:
    all: server/resources#list-changed-notification
  says: A server that declares `resources.listChanged` announces each change to its list of resources; from 2026-07-28, to the clients that listen for it.
  broken: the list of resources changed without `notifications/resources/list_changed`
  help: send the notification after each change, or do not declare `listChanged`

- id: resources.subscribe-served
  binds: server
  level: unclear
  sections:
    ..2025-11-25: [server/resources#subscriptions, server/resources#capabilities]
  says: A server that declares `resources.subscribe` handles `resources/subscribe` and `resources/unsubscribe`.
  broken: the server declares `resources.subscribe` but does not handle subscriptions
  help: handle both methods, or do not declare `subscribe`

- id: resources.update-notified
  binds: server
  level: unclear
  sections:
    all: server/resources#subscriptions
  says: A client that has subscribed to a resource is told when it changes.
  broken: a subscribed resource changed without `notifications/resources/updated`
  help: send `notifications/resources/updated` to each subscriber after a change, or do not declare `subscribe`

- id: resources.update-only-when-subscribed
  binds: server
  level: unclear
  sections:
    ..2025-11-25: [schema#resourceupdatednotification, server/resources#subscriptions]
  says: Updates are sent only for a resource, or a part of one, to which the client is subscribed at the time.
  broken: the server sent an update for a resource to which the client is not subscribed
  help: track subscriptions for each session, and end them on `resources/unsubscribe`

- id: resources.unsubscribe-follows-subscribe
  binds: client
  level: unclear
  sections:
    ..2025-11-25: schema#unsubscriberequest
  says: A client unsubscribes only from what it has subscribed to.
  broken: the client unsubscribed from a resource to which it never subscribed
  help: send `resources/unsubscribe` only for a current subscription

- id: resources.uri-unique
  binds: server
  level: unclear
  sections:
    all: server/resources#resource
  says: A URI identifies one resource, so a listing has it once.
  broken: the server lists two resources with the same URI
  help: give each resource a URI of its own

- id: resources.https-only-if-fetchable
  binds: server
  level: should
  sections:
    all: server/resources#https
  says: A resource has an `https` URI only if the client can fetch it from the web itself. Other resources use another scheme.
  unobservable: Only a request to the host that the URI names, outside the MCP connection, could tell.

- id: resources.uri-valid
  binds: server
  level: must
  sections:
    2025-06-18..: server/resources#custom-uri-schemes
  says: A resource's URI follows RFC 3986, also in a scheme of the server's own.
  broken: a resource's URI does not follow RFC 3986
  help: start the URI with a valid scheme, and percent-encode spaces and other special characters

- id: resources.not-found-error
  binds: server
  level: { ..2025-11-25: should, 2026-07-28: must }
  sections:
    all: server/resources#error-handling
  says: Reading a resource that does not exist gives an error, never empty `contents`. The code is -32002 through 2025-11-25, and -32602 from 2026-07-28.
  broken: the server did not answer a read of an unknown resource with the not-found error
  help: answer with the error -32602 from revision 2026-07-28 on, and with -32002 in earlier ones
  explains: [resources.internal-error-code]

- id: resources.internal-error-code
  binds: server
  level: should
  sections:
    all: server/resources#error-handling
  says: A server reports its own failure in a resource request as -32603. A failure counts as its own if the error's message says so, or quotes a crash.
  broken: the server failed on a resource request, and gave that a code other than -32603
  help: give an unexpected failure the error code -32603, and mend its cause

- id: resources.client-accepts-old-not-found
  binds: client
  level: should
  sections:
    2026-07-28: server/resources#error-handling
  says: A client also takes -32002 to mean that a resource does not exist.
  unobservable: How a client classes an error changes nothing that it sends.

- id: resources.uri-validated
  binds: server
  level: unclear
  sections:
    all: server/resources#security-considerations
  says: A server validates the URIs that it is given. The specification does not say how it then answers, but reading something that is not a URI is expected to fail.
  broken: the server served a read whose `uri` is not a URI
  help: parse the URI first, and answer with error -32602 if that fails

- id: resources.binary-encoded
  binds: server
  level: must
  sections:
    all: [server/resources#security-considerations, server/resources#binary-content]
  says: Binary contents travel in `blob`, as base64.
  broken: a resource's `blob` is not base64
  help: encode the bytes as standard base64, with no `data:` prefix

- id: resources.access-controlled
  binds: server
  level: should
  sections:
    all: server/resources#security-considerations
  says: A server guards sensitive resources, and checks permissions before it acts.
  unobservable: Only the server knows which resources are sensitive and who may use them.

- id: resources.file-paths-sanitized
  binds: server
  level: must
  sections:
    2026-07-28: server/resources#security-considerations
  says: A server that serves `file` URIs keeps a path from leading out of its directories.
  unobservable: Only a traversal attack could show it.
