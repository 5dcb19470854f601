// A small application for `fuzz`, on either version of the SDK. See xtask/interop/README.md.
import { z } from 'zod';

const BUGS = new Set(process.env.NOTES_BUGS?.split(','));
const READ_ONLY = { readOnlyHint: true };

const Id = z.object({ id: z.string() });
const Note = z.object({ id: z.string(), title: z.string(), priority: z.number() });

/** @type {Map<string, any>} */
const notes = new Map();
/** @type {Set<string>} */
const pinned = new Set();
/** @type {Record<string, string[]>} */
const reminders = BUGS.has('death') ? { banner: [] } : { banner: [], sound: [] };
let lastId = 0;

/** @param {Record<string, unknown>} data */
function result(data) {
  return { content: [{ type: /** @type {const} */ ('text'), text: JSON.stringify(data) }], structuredContent: data };
}

/** @param {string} id */
function find(id) {
  if (!notes.has(id)) throw new Error(`Note ${id} not found`);
  return notes.get(id);
}

/** @param {import('@modelcontextprotocol/server').McpServer} server */
function withTools(server) {
  const Draft = z.object({ title: z.string(), priority: z.number().int().min(1).max(3).optional() });
  server.registerTool('add_note', { inputSchema: Draft }, ({ title, priority }) => {
    if (title.trim() === '') throw new Error('A note needs a title');
    const id = `note-${++lastId}`;
    notes.set(id, { id, title, priority: BUGS.has('output') ? priority : (priority ?? 2) });
    return result({ id });
  });
  server.registerTool('get_note', { inputSchema: Id, outputSchema: Note, annotations: READ_ONLY }, ({ id }) =>
    result(find(id)),
  );
  server.registerTool('pin_note', { inputSchema: Id }, ({ id }) => {
    pinned.add(find(id).id);
    return result({ id });
  });
  server.registerTool('delete_note', { inputSchema: Id }, ({ id }) => {
    notes.delete(find(id).id);
    if (!BUGS.has('exception')) pinned.delete(id);
    return result({ id });
  });
  server.registerTool('list_pinned', { annotations: READ_ONLY }, () =>
    result({ titles: [...pinned].map((id) => notes.get(id).title) }),
  );
  server.registerTool('remind', { inputSchema: Id.extend({ style: z.enum(['banner', 'sound']) }) }, ({ id, style }) => {
    find(id);
    setTimeout(() => reminders[style].push(id), 20);
    return result({ id });
  });
  return server;
}

// The argument is the version of the SDK.
const INFO = { name: 'notes', version: '1.0.0' };
if (process.argv.at(-1) === '1') {
  const { McpServer } = await import('@modelcontextprotocol/sdk/server/mcp.js');
  const { StdioServerTransport } = await import('@modelcontextprotocol/sdk/server/stdio.js');
  const server = new McpServer(INFO);
  // The two versions register tools alike, but share no types.
  withTools(/** @type {any} */ (server));
  await server.connect(new StdioServerTransport());
} else {
  const { McpServer } = await import('@modelcontextprotocol/server');
  const { serveStdio } = await import('@modelcontextprotocol/server/stdio');
  serveStdio(() => withTools(new McpServer(INFO)));
}
