// A bare server on version 1 of the official TypeScript SDK. See xtask/interop/README.md.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';

import { McpServer, ResourceTemplate } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { z } from 'zod';

/** @returns {McpServer} */
function buildServer() {
  const server = new McpServer({ name: 'typescript-1-peer', version: '1.0.0' }, { capabilities: { logging: {} } });
  const annotations = { readOnlyHint: true, openWorldHint: false };
  server.registerTool(
    'echo',
    { description: 'Returns the text.', inputSchema: { text: z.string() }, annotations },
    ({ text }) => ({ content: [{ type: 'text', text }] }),
  );
  server.registerPrompt('greet', { argsSchema: { name: z.string() } }, ({ name }) => ({
    messages: [{ role: 'user', content: { type: 'text', text: `Greet ${name}.` } }],
  }));
  server.registerResource('counter', 'peer://counter', {}, (uri) => ({ contents: [{ uri: uri.href, text: '0' }] }));
  const greetings = new ResourceTemplate('peer://greetings/{name}', { list: undefined });
  server.registerResource('greeting', greetings, {}, (uri, { name }) => ({
    contents: [{ uri: uri.href, text: `Hello, ${name}.` }],
  }));
  return server;
}

/** @returns {Promise<void>} */
async function serveHttp() {
  const server = createServer({ noDelay: true }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  const host = `127.0.0.1:${port}`;

  /** @type {Map<string, StreamableHTTPServerTransport>} */
  const sessions = new Map();
  /** @returns {Promise<StreamableHTTPServerTransport>} */
  async function openSession() {
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void sessions.set(id, transport),
      onsessionclosed: (id) => void sessions.delete(id),
      enableDnsRebindingProtection: true,
      allowedHosts: [host],
      allowedOrigins: [`http://${host}`],
    });
    await buildServer().connect(transport);
    return transport;
  }
  server.on('request', async (request, response) => {
    const id = request.headers['mcp-session-id'];
    const transport = id === undefined ? await openSession() : sessions.get(String(id));
    if (transport) await transport.handleRequest(request, response);
    else response.writeHead(404).end('Session not found');
  });
  console.log(`http://${host}/mcp`);
}

if (process.argv.at(-1) === 'http') await serveHttp();
else await buildServer().connect(new StdioServerTransport());
