# Content blocks, and the formats that several files use.

shapes:
  Uri: { $is: string, $also: { uri: schema.uri or schema.uri-escaped } }
  UriTemplate: { $is: string, $also: { uri-template: schema.uri-template or schema.uri-escaped } }
  MimeType: { $is: string, $also: { mime-type: schema.mime-type } }
  Base64: { $is: string, $also: { base64: schema.base64 or schema.base64-canonical } }
  Priority: { $is: number, $also: { fraction: schema.priority } }
  Role: [user, assistant]

  Annotated:
    annotations?:
      audience?: list of Role
      priority?: Priority
      lastModified? @2025-06-18..: { $is: string, $also: { time: schema.timestamp } }

  Content:
    $by: type
    $cases:
      text: Text
      image: Media
      audio @2025-03-26..: Media
      resource_link @2025-06-18..: Resource
      resource: { $with: Annotated and WithMeta, resource: { $having: { text: TextContents, blob: BlobContents } } }
  Text: { $with: Annotated and WithMeta, text: string }
  Media: { $with: Annotated and WithMeta, data: Base64, mimeType: MimeType }

  Resource:
    $with: Named and Icons and Annotated and WithMeta
    uri: Uri
    description?: string
    mimeType?: MimeType
    size?: integer
  Contents: { $with: WithMeta, uri: Uri, mimeType?: MimeType }
  TextContents: { $with: Contents, text: string }
  BlobContents: { $with: Contents, blob: Base64 }
