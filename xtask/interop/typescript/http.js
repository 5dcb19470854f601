// Serves the surface over Streamable HTTP.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';

import { localhostHostValidation, localhostOriginValidation, toNodeHandler } from '@modelcontextprotocol/node';
import {
  createMcpHandler,
  isLegacyRequest,
  WebStandardStreamableHTTPServerTransport,
} from '@modelcontextprotocol/server';

import { protect } from './auth.js';
import { buildServer } from './surface.js';

/** @typedef {(request: Request) => Promise<Response>} Handler */

const PATH = '/mcp';

/**
 * @param {{ json?: boolean, stateless?: boolean, issuer?: string }} options
 * @returns {Promise<void>}
 */
export async function serveHttp({ json = false, stateless = false, issuer }) {
  const server = createServer({ noDelay: true }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  const url = new URL(`http://127.0.0.1:${port}${PATH}`);

  const endpoint = bothEras(json, stateless);
  const handle = toNodeHandler({ fetch: issuer ? await protect(endpoint, url, issuer) : endpoint });
  const hostIsLocal = localhostHostValidation();
  const originIsLocal = localhostOriginValidation();
  server.on('request', (request, response) => {
    if (hostIsLocal(request, response) && originIsLocal(request, response)) void handle(request, response);
  });
  console.log(url.href);
}

/**
 * @param {boolean} json
 * @param {boolean} stateless
 * @returns {Handler}
 */
function bothEras(json, stateless) {
  const modern = createMcpHandler(buildServer, {
    legacy: stateless ? 'stateless' : 'reject',
    responseMode: json ? 'json' : 'auto',
  });
  const sessions = legacySessions(json);
  return async (request) => {
    if (new URL(request.url).pathname !== PATH) return new Response(null, { status: 404 });
    return !stateless && (await isLegacyRequest(request)) ? sessions(request) : modern.fetch(request);
  };
}

/**
 * @param {boolean} json
 * @returns {Handler}
 */
function legacySessions(json) {
  /** @type {Map<string, WebStandardStreamableHTTPServerTransport>} */
  const sessions = new Map();
  return async (request) => {
    const sessionId = request.headers.get('mcp-session-id');
    if (sessionId !== null) {
      return sessions.get(sessionId)?.handleRequest(request) ?? new Response('Session not found', { status: 404 });
    }
    // A new transport accepts only `initialize`, and answers anything else with 400.
    const transport = new WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      enableJsonResponse: json,
      onsessioninitialized: (id) => void sessions.set(id, transport),
      onsessionclosed: (id) => void sessions.delete(id),
    });
    await buildServer().connect(transport);
    return transport.handleRequest(request);
  };
}
