// An ordinary client: connect, list the tools, call one, close.
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';

/** @type {Record<string, import('@modelcontextprotocol/client').VersionNegotiationMode>} */
const MODES = { legacy: 'legacy', modern: { pin: '2026-07-28' }, auto: 'auto' };

/**
 * @param {string} era
 * @param {URL | string[]} target a Streamable HTTP endpoint, or a stdio server to launch
 * @returns {Promise<void>}
 */
export async function runClient(era, target) {
  if (!Object.hasOwn(MODES, era)) throw new Error(`--era must be one of ${Object.keys(MODES).join(', ')}`);
  const client = new Client(
    { name: 'typescript-peer', version: '1.0.0' },
    { versionNegotiation: { mode: MODES[era] } },
  );
  const transport =
    target instanceof URL
      ? new StreamableHTTPClientTransport(target)
      : new StdioClientTransport({
          command: target[0],
          args: target.slice(1),
          env: /** @type {Record<string, string>} */ (process.env),
        });
  try {
    await client.connect(transport);
    await callOneTool(client);
    // `close` alone would leave the session open on the server.
    if (transport instanceof StreamableHTTPClientTransport) await transport.terminateSession().catch(console.error);
  } finally {
    await client.close();
  }
}

/**
 * @param {Client} client
 * @returns {Promise<void>}
 */
async function callOneTool(client) {
  const { tools } = await client.listTools();
  // Servers differ in what they call the argument of `echo`.
  const argument = tools.find((tool) => tool.name === 'echo')?.inputSchema.required?.[0] ?? 'text';
  const call = tools.some((tool) => tool.name === 'add_numbers')
    ? { name: 'add_numbers', arguments: { a: 2, b: 3 } }
    : { name: 'echo', arguments: { [argument]: 'hello' } };
  const result = await client.callTool(call);
  const hasOutput = result.content.length > 0 || result.structuredContent !== undefined;
  if (result.isError || !hasOutput) throw new Error(`${call.name} gave no result: ${JSON.stringify(result)}`);
  const revision = client.getNegotiatedProtocolVersion();
  console.log(JSON.stringify({ revision, tools: tools.length, called: call.name }));
}
