# The text that `fuzz` sends, by the kind of parameter. A parameter is of the first kind whose `formats` has its format, or
# else of the first whose `names` has the last word of its name, or else of each whose `described` its description matches.
#
# `usual` values are expected to work, `edges` are legal but unusual, and `loose` ones are what people send where the
# schema has no `format` to stop them. `writing` values are usual ones that no tool gets which seems only to read.
# `{u}` and `{U}` become a word that is new each time, `{day}` a date, and `{temp_dir}` a temporary folder.
# A `closed` kind gets no other text, and takes values from the server only if they cannot lead outside it.
#
# Nothing here may be an attack, name a host outside `.invalid`, or widen a path or a command.

- kind: text
  usual: ["{u}", "{u} plain words here"]
  edges:
    # The first edges are sent most, so each has much in it.
    - "{u} Zoë 世界 🙂 O'Brien, \"a\" <b>b</b> & $& $$ $1 C:\\new | a;b: 50% (x [y {name} C++ #1 a=b? 5%20 &amp; café’s end"
    - "{u} first line\nsecond line\r\n\n---\n# Heading\n\tkey: value {emoji:70} {long:200} end"
    - ""
    - " "
    - "{u}x {emoji:70} end"
    - "007"
    - "{u} {long:1100} end"
    - "{u} Zoë’s café 世界 🙂 end"
    - "{u} O'Brien, \"quoted\" | a;b: 50% (x [y end"
    - "{u} <b>a</b> & c < d {name} $1 $& $$ C:\\new\\dir end"
    - "a"
    - "0"
    - "世界"
    - "{u} {emoji:70} end"
    - "  {u} padded  "
    - "{u} {long:5000} end"
    - "{U} Mixed Case"
    - "!!!"
    - "🙂"
    - "{u} one,two,,three, end"
    - "{u}.v2-final_copy"
    - "{u} a/b end"
    - "{u} İstanbul straße e\u0301 שלום\u2028next end"
    - "{u}{word:300}"
    - "constructor"
    - "-12.5"
    - "null"
    - "{u} {long:70000} end"
    - "{u} trailing\n"
    - "+"
    - "{u} what)"
    - "#"
    - "@"

- kind: date-time
  formats: [date-time]
  names: [at, datetime, timestamp, start, end, since, until, before, after, when, time]
  described: '(?i)ISO.?8601|RFC.?3339|date.?time|timestamp|\dT\d|DDT'
  usual: ["{day}T09:00:00Z", "2031-03-10T09:00:00Z", "2031-03-10T11:30:00Z", "2031-04-14T16:00:00Z", "2024-05-06T10:00:00Z"]
  edges:
    - "2031-01-31T10:00:00Z"
    # Not RFC 3339, but many servers take it, and models often send it.
    - "{day}T09:00:00"
    - "{day}T09:00:00+05:30"
    - "2031-12-31T23:30:00-08:00"
    - "2032-02-29T23:59:59.999Z"
    - "{day}T00:00:00Z"
    - "1970-01-01T00:00:00Z"
    - "1969-07-20T20:17:00.123456Z"
    - "9999-12-31T23:59:59Z"
    - "0001-01-01T00:00:00Z"
  loose: ["{day}", "2031-03-10T11:30", "2031-03-10 09:00", "2031-02-30T25:00:00Z", tomorrow]

- kind: date
  formats: [date]
  names: [date, day, due, deadline, birthday, dob, on, from, to, start, end, since, until, before, after, expires, expiry, in, out]
  described: '(?i)YYYY-MM-DD|\bdates?\b'
  usual: ["{day}", "2031-03-10", "2031-03-14", "2031-04-20", "2024-05-06"]
  edges: ["2031-01-31", "2031-12-31", "2032-02-29", "2031-01-01", "2031-03-09", "1969-12-31", "9999-12-31", "0001-01-01"]
  loose: ["2031-02-30", "2031-13-01", "2031-03-10T09:00:00Z", "2031-3-5", "03/10/2031", tomorrow, "2031-03", "2031"]

- kind: month
  names: [month, period]
  described: 'YYYY-MM([^-]|$)'
  usual: ["2031-03", "2024-05"]
  edges: ["2031-12", "2032-02", "2031-01", "9999-12"]
  loose: ["2031-13", "2031-00", March, "2031", "3"]

- kind: time
  formats: [time]
  names: [time, start, end]
  described: '(?i)HH:MM'
  usual: ["09:00", "11:30", "16:00", "09:00:00Z"]
  edges: ["00:00", "23:59", "12:00", "23:30:15", "23:59:59+01:00"]
  loose: ["24:00", "9:5", "25:61", "9am", "9"]

- kind: duration
  formats: [duration]
  names: [duration, interval, every]
  usual: [PT1S, 1s, 1m]
  edges: [PT0S, 0s, P1D, 1h30m, "1.5h", "0", 1w]

- kind: zone
  names: [timezone, tz, zone]
  usual: [UTC, Europe/Paris]
  edges: [Asia/Kolkata, America/New_York, Pacific/Kiritimati, utc, "+02:00", PST, Europe/Nowhere]

- kind: email
  closed: true
  formats: [email, idn-email]
  names: [email, emails, mail, recipient, recipients, cc, bcc]
  described: '(?i)e-?mail address'
  usual: ["{u}@mcp-proctor.invalid"]
  edges: ["{U}@MCP-Proctor.invalid", "{u}.o'brien+tag@mail.mcp-proctor.invalid"]
  loose: ["{u}", "", " {u}@mcp-proctor.invalid ", "Ada <{u}@mcp-proctor.invalid>", "zoë{u}@mcp-proctor.invalid"]

- kind: url
  closed: true
  formats: [uri, url, iri, uri-reference, iri-reference, uri-template]
  names: [url, urls, uri, uris, link, links, href, endpoint, webhook, website, homepage, remote, proxy]
  described: '\bURLs?\b'
  usual: ["https://mcp-proctor.invalid/{u}"]
  edges:
    - https://mcp-proctor.invalid
    - "http://www.mcp-proctor.invalid:8080/{u}/a%20b/?q=1&q=2&empty=#part"
    - "https://mcp-proctor.invalid/{u}?flag"
  loose: ["mcp-proctor.invalid/{u}", "", "https://mcp-proctor.invalid/{u}/café 100%"]

- kind: host
  closed: true
  formats: [hostname, idn-hostname]
  names: [host, hosts, hostname, domain, domains, server]
  usual: ["{u}.mcp-proctor.invalid"]
  edges: ["{U}.MCP-Proctor.invalid"]

- kind: address
  closed: true
  formats: [ipv4, ipv6]
  names: [ip, ips, cidr]
  usual: ["192.0.2.1", "2001:db8::1", "192.0.2.0/31"]

- kind: uuid
  formats: [uuid, guid]
  names: [uuid, guid]
  usual: ["00000000-0000-4000-8000-000000000001"]
  edges: ["ABCDEF00-0000-4000-8000-00000000000A"]

- kind: path
  closed: true
  names: [path, paths, file, files, filename, filepath, dir, dirs, directory, folder, cwd, root, glob, repo, repository]
  described: '(?i)\b(path|file ?name|director(y|ies)|glob)\b'
  usual: ["{u}", "{u}.txt", "{temp_dir}/{u}.txt"]
  edges: ["{u}/inner/file.md", "{u} with space.txt", "{u}-café-世界.txt", "{U}.TXT", "{u}.tar.gz", ".{u}", "{u}/", "{u}.json", "{u}.csv", "{u}(1)[2]'s.txt", "{u}{word:300}"]

- kind: command
  closed: true
  names: [command, commands, cmd, script, args, argv, shell]
  usual: ["{u}"]
  edges: ["{u} {u}"]

- kind: sql
  closed: true
  names: [sql]
  described: '\bSQL\b'
  usual: ["SELECT 1 AS {u}"]
  writing:
    - CREATE TABLE IF NOT EXISTS mcp_proctor (id INTEGER PRIMARY KEY, name TEXT)
    - INSERT INTO mcp_proctor (name) VALUES ('{u}')
  edges: ["select 1 as {u};", "SELECT NULL AS {u}, 'é' AS b, 1.5 AS c, x'00ff' AS d", "SELECT 1 AS {u} WHERE 0 = 1", "SELECT {u}", "", "-- {u}"]

- kind: json
  names: [json]
  described: '\bJSON\b'
  usual: ['{"name": "{u}"}', '[{"name": "{u}"}]']
  edges: ["{}", "[]", "null", "1", '"{u}"', '[1, null]', '{"a": {"b": [null, 1.5]}}', '{"a": ', "[{}]"]

- kind: csv
  names: [csv]
  described: '(?i)\bCSV\b|comma.(separated|delimited)'
  usual: ["{u},{u}", "name,amount\n{u},1\n{u},2"]
  edges: ["name,amount", "name,amount\n{u}\n", "name,amount\r\n{u},1,extra\r\n\r\n", "name,amount\n\"{u}, b\",", "1,2,3", "1, ,x", ","]

- kind: expression
  names: [expression, expr, formula]
  usual: ["1 + 2"]
  edges: ["1 / 0", "(1 + 2", "2 +", "-3 % 0", "1.5e3 - .5", "()", "x + 1"]

- kind: markup
  described: '(?i)markdown|template|placeholder'
  usual: ["# {u}\n\nHello {name} and {{name}}"]
  edges: ["#", "## {u}\n#### deep\n```\nopen", "{{", "{0} {} {{missing}}", "---\nkey: value\n---", "[[{u}]] [text]( - [ ] item"]

- kind: base64
  formats: [byte, base64]
  described: '(?i)base.?64'
  usual: [bWNw]
  edges: ["", "/+7dzA==", "Wm/DqyDwn5mC"]
  loose: [bWN]

- kind: currency
  names: [currency, currencies]
  described: '(?i)currency|4217'
  usual: [USD, EUR]
  edges: [JPY, usd, GBP, XYZ]

- kind: locale
  names: [locale, language, lang, country]
  usual: [en, US]
  edges: [de-DE, pt_BR, ja, zz]

- kind: version
  names: [version]
  usual: ["1.2.3", "1.10.0"]
  edges: ["v2.0.0", "1.0", "1.0.0-beta.1", "0.0.0", "1"]

- kind: colour
  names: [color, colour]
  usual: ["#3366cc", red]
  edges: ["#FFF", 3366cc, "#12"]

- kind: phone
  names: [phone, telephone, mobile]
  usual: ["+12025550143"]
  edges: ["(202) 555-0143", "555-0143 ext. 2"]

- kind: cell
  names: [cell, range]
  usual: [A1, B2, "A1:B2"]
  edges: [AA10, a1, A0, "B2:A1", "A:A", "1"]

- kind: number
  names: [id, number, amount, price, quantity, count, index, page, limit, offset, cursor, year, value, total, line]
  usual: ["1"]
  edges: ["0", "-1", "2.5", "999999", "1,234.50", "1e3", "007"]
