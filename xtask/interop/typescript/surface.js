// The tools, resources and prompt that the server offers.
import { setTimeout as sleep } from 'node:timers/promises';

import { completable, McpServer, ResourceTemplate } from '@modelcontextprotocol/server';
import * as z from 'zod';

const LANGUAGES = ['English', 'French', 'German'];
const HARMLESS = { readOnlyHint: true, openWorldHint: false };
const STEPS = 3;
const STEP_MS = 20;

// The SDK builds a server for each HTTP request, so schemas and state live out here.
const Text = z.object({ text: z.string() });
const Measures = z.object({ characters: z.int(), words: z.int() });
const Greeting = z.object({
  name: z.string().describe('Whom to greet'),
  language: completable(z.string().describe('The language of the greeting'), (typed) =>
    LANGUAGES.filter((language) => language.startsWith(typed)),
  ).optional(),
});
let counter = 0;

/** @returns {McpServer} */
export function buildServer() {
  const server = new McpServer({ name: 'typescript-peer', version: '1.0.0' });
  addTools(server);
  addResources(server);
  server.registerPrompt(
    'greet',
    { description: 'Ask for a greeting', argsSchema: Greeting },
    ({ name, language = LANGUAGES[0] }) => ({
      messages: [{ role: 'user', content: { type: 'text', text: `Greet ${name} in ${language}.` } }],
    }),
  );
  return server;
}

/** @param {McpServer} server */
function addTools(server) {
  server.registerTool(
    'echo',
    { description: 'Return the text unchanged', inputSchema: Text, annotations: HARMLESS },
    ({ text }) => textResult(text),
  );
  server.registerTool(
    'measure_text',
    {
      description: 'Count the characters and words of a text',
      inputSchema: Text,
      outputSchema: Measures,
      annotations: HARMLESS,
    },
    ({ text }) => {
      const measures = { characters: [...text].length, words: text.match(/\S+/g)?.length ?? 0 };
      return { ...textResult(JSON.stringify(measures)), structuredContent: measures };
    },
  );
  server.registerTool(
    'report_progress',
    { description: 'Take three short steps, reporting progress after each', annotations: HARMLESS },
    async ({ mcpReq }) => {
      const progressToken = mcpReq._meta?.progressToken;
      for (let progress = 1; progress <= STEPS; progress++) {
        await sleep(STEP_MS, undefined, { signal: mcpReq.signal });
        if (progressToken !== undefined) {
          await mcpReq.notify({ method: 'notifications/progress', params: { progressToken, progress, total: STEPS } });
        }
      }
      return textResult('done');
    },
  );
  server.registerTool(
    'increment_counter',
    {
      description: 'Add one to the counter',
      annotations: { readOnlyHint: false, destructiveHint: false, openWorldHint: false },
    },
    () => textResult(String(++counter)),
  );
}

/** @param {McpServer} server */
function addResources(server) {
  const mimeType = 'text/plain';
  server.registerResource(
    'counter',
    'peer://counter',
    { description: 'How often increment_counter was called', mimeType },
    (uri) => ({ contents: [{ uri: uri.href, mimeType, text: String(counter) }] }),
  );
  server.registerResource(
    'greeting',
    new ResourceTemplate('peer://greetings/{name}', { list: undefined }),
    { description: 'A greeting for a name', mimeType },
    (uri, { name }) => ({ contents: [{ uri: uri.href, mimeType, text: `Hello, ${name}!` }] }),
  );
}

/**
 * @param {string} text
 * @returns {import('@modelcontextprotocol/server').CallToolResult}
 */
function textResult(text) {
  return { content: [{ type: 'text', text }] };
}
