- id: json-schema.default-dialect-supported
  binds: both
  level: must
  sections:
    2025-11-25..: [basic#implementation-requirements, basic#schema-dialect]
  says: A peer supports JSON Schema 2020-12, and reads a schema without `$schema` in that dialect.
  broken: the {peer} failed on a valid JSON Schema 2020-12 schema
  help: use a validator that supports 2020-12, and make it the default
  unobservable:
    server: No message hands a server a schema to read. How it applies its own is judged as `tools.inputs-validated`.

- id: json-schema.recommended-dialect
  binds: both
  level: should
  sections:
    2025-11-25..: basic#schema-dialect
  says: Schemas are best written in JSON Schema 2020-12.
  broken: the {peer} sent a schema in a dialect other than 2020-12
  help: generate JSON Schema 2020-12, the only version that every client and server has to support
  unobservable:
    client: The protocol has no message in which a client sends a schema.

- id: json-schema.dialects-documented
  binds: both
  level: should
  sections:
    2025-11-25..: [basic#implementation-requirements, basic#schema-dialect]
  says: An implementation documents the dialects that it supports.
  unobservable: It concerns documentation, which never shows on the wire.

- id: json-schema.unsupported-dialect-handled
  binds: both
  level: must
  sections:
    2025-11-25..: basic#implementation-requirements
  says: A peer validates a schema in its own dialect, and reports a dialect that it lacks as an error.
  broken: the {peer} accepted data against a schema in a dialect that it does not know
  help: choose the validator by `$schema`, and report a dialect that you lack as an error
  unobservable:
    server: No message hands a server a schema to read.

- id: json-schema.valid-in-dialect
  binds: both
  level: must
  sections:
    2025-11-25..: basic#schema-validation
  says: A schema is valid in the dialect that it declares, or in 2020-12 if it declares none.
  broken: the {peer} sent an invalid JSON Schema
  help: correct the keyword that is named; a schema without `$schema` is read as JSON Schema 2020-12
  unobservable:
    client: The protocol has no message in which a client sends a schema.

- id: json-schema.no-network-refs
  binds: both
  level: must
  sections:
    2026-07-28: basic#ref-resolution
  says: A `$ref` to a network address is not fetched unless the user has opted in.
  broken: the {peer} fetched a schema's $ref from the network
  help: turn off remote references in the validator
  unobservable:
    server: No message hands a server a schema, and what it fetches for its own does not cross the connection.

- id: json-schema.opt-in-fetching-guarded
  binds: both
  level: should
  sections:
    2026-07-28: basic#ref-resolution
  says: Where fetching references is turned on, it is limited in hosts, time and size, and is logged.
  unobservable: It concerns a private setting and its log, and testing it would point the subject at internal addresses.

- id: json-schema.unresolved-ref-rejected
  binds: both
  level: should
  sections:
    2026-07-28: basic#ref-resolution
  says: A schema whose external `$ref` cannot be resolved is rejected, not read as allowing anything.
  broken: the {peer} accepted data against a schema that it could not resolve
  help: fail validation when a reference is unresolved
  unobservable:
    server: No message hands a server a schema, and it may hold local copies of whatever its own refer to.

- id: json-schema.validation-bounded
  binds: both
  level: should
  sections:
    2026-07-28: basic#composition-keyword-resource-use
  says: A validator limits the depth, size or time that a schema may take.
  unobservable: No bound is given, and only a schema built to exhaust the subject would show that there is none.
