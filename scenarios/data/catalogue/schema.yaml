# What schema.ts requires of messages and the prose does not repeat. The files in ../shapes say which field falls under which entry.

- id: schema.request
  binds: both
  level: must
  sections: { all: schema#request }
  says: A request's `params` have the members and types that the schema gives its method. An optional member may be left out, but may not be null.
  broken: the {peer} sent a request whose params do not fit the schema
  help: correct the field that is named; leave out an optional field that has no value, instead of sending null

- id: schema.notification
  binds: both
  level: must
  sections: { all: schema#notification }
  says: A notification's `params` have the members and types that the schema gives its method. An optional member may be left out, but may not be null.
  broken: the {peer} sent a notification whose params do not fit the schema
  help: correct the field that is named; leave out an optional field that has no value, instead of sending null

- id: schema.result
  binds: both
  level: must
  tags: [answering]
  sections: { all: schema#result }
  says: A result has the members and types that the schema gives the method of its request. An optional member may be left out, but may not be null.
  broken: the {peer} sent a result that does not fit the schema
  help: correct the field that is named; leave out an optional field that has no value, instead of sending null

- id: schema.input-request
  binds: server
  level: must
  sections: { 2026-07-28: schema#inputrequests }
  says: An input request has the `params` that the schema gives its method.
  broken: the server asked for input with params that do not fit the schema
  help: correct the field that is named; leave out an optional field that has no value, instead of sending null

- id: schema.error-data
  binds: server
  level: must
  sections: { 2026-07-28: [schema#unsupportedprotocolversionerror, schema#missingrequiredclientcapabilityerror] }
  says: The `data` of error -32022 has `supported` and `requested`, and that of -32021 has `requiredCapabilities`.
  broken: the server sent an error without the `data` that its code requires
  help: send `data.supported` and `data.requested` with -32022, and `data.requiredCapabilities` with -32021
  explains: [versioning.unsupported-version-error]

- id: schema.tool-schema-is-object
  binds: server
  level: must
  sections: { all: schema#tool }
  says: "A tool's `inputSchema` has `type: object` at its root. So does its `outputSchema`, through 2025-11-25."
  broken: a tool's schema does not describe an object
  help: 'put `"type": "object"` at the root, also for a tool without arguments'

- id: schema.base64
  binds: both
  level: must
  sections: { all: [schema#imagecontent, schema#blobresourcecontents] }
  source: https://www.rfc-editor.org/rfc/rfc4648#section-4
  says: The `data` of an image or a sound, and the `blob` of an embedded resource, are base64.
  broken: the {peer} sent binary content that is not base64
  help: encode the bytes as standard base64 (with `+` and `/`), with no `data:` prefix

- id: schema.base64-canonical
  binds: both
  level: unclear
  sections: { all: [schema#imagecontent, schema#blobresourcecontents] }
  source: https://www.rfc-editor.org/rfc/rfc4648#section-3
  says: Base64 is padded and has no line breaks. RFC 4648 asks for that, but the specification names no variant.
  broken: the {peer} sent base64 that strict decoders refuse
  help: keep the `=` padding, and do not wrap lines

- id: schema.uri
  binds: both
  level: must
  sections: { all: schema#resource }
  source: https://www.rfc-editor.org/rfc/rfc3986#section-3
  says: A member that the schema marks as a URI starts with a scheme, and has no spaces or other characters that no URI may hold.
  broken: the {peer} sent something other than a URI where one belongs
  help: start with a scheme such as `file:`, and percent-encode the rest

- id: schema.uri-template
  binds: both
  level: must
  sections: { all: schema#resourcetemplate }
  source: https://www.rfc-editor.org/rfc/rfc6570#section-2
  says: A resource template follows RFC 6570.
  broken: the {peer} sent a malformed URI template
  help: close each brace, and put only an operator and variable names inside

- id: schema.uri-escaped
  binds: both
  level: unclear
  sections: { all: [schema#resource, schema#resourcetemplate] }
  source: https://www.rfc-editor.org/rfc/rfc3986#section-2
  says: URIs and URI templates keep to the exact grammar of their RFCs. Common libraries let more through, such as non-ASCII letters, brackets in a path, or a hyphen in a variable's name.
  broken: the {peer} sent a URI or template that strict parsers refuse
  help: percent-encode such characters, and name variables with letters, digits and underscores

- id: schema.mime-type
  binds: both
  level: unclear
  sections: { all: [schema#resource, schema#imagecontent] }
  source: https://www.rfc-editor.org/rfc/rfc9110#section-8.3.1
  says: A `mimeType` has a type and a subtype, as in `image/png`. The schema says so in words, but accepts any string.
  broken: the {peer} sent a malformed MIME type
  help: write it like `image/png`, or leave an optional one out

- id: schema.priority
  binds: both
  level: must
  sections: { all: [schema#textcontent, schema#modelpreferences] }
  says: A priority, in annotations or in model preferences, lies from 0 to 1.
  broken: the {peer} sent a priority out of range
  help: scale it to lie from 0 to 1

- id: schema.timestamp
  binds: both
  level: unclear
  sections: { 2025-06-18..: schema#annotations }
  source: https://www.rfc-editor.org/rfc/rfc3339#section-5.6
  says: A timestamp has a date, a time of day and a time zone, as in all of the specification's examples. Its text asks only for ISO 8601, and for `lastModified` only recommends that.
  broken: the {peer} sent a time that strict parsers refuse
  help: write it like `2025-01-12T15:00:58Z`

- id: schema.icon-size
  binds: both
  level: unclear
  sections: { 2025-11-25..: schema#icon }
  says: Each of an icon's `sizes` is a width and a height with `x` between, or `any`.
  broken: the {peer} gave an icon a malformed size
  help: write one size in each string, like `48x48`

- id: schema.elicitation-choices
  binds: server
  level: unclear
  sections: { 2025-06-18..: schema#enumschema }
  says: The choices of a form's field are strings, and a choice with a title has `const` and `title`. The schema does not strictly forbid other choices, as such a field could pass for a text field.
  broken: the server sent a form with malformed choices
  help: list strings in `enum`, or objects with `const` and `title` in `oneOf`
