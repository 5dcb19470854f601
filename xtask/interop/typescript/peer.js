// A server and a client on the official TypeScript SDK. See xtask/interop/README.md.
import { parseArgs } from 'node:util';

const USAGE = `usage: peer.js server stdio
       peer.js server http [--json] [--stateless] [--issuer URL]
       peer.js client [--era legacy|modern|auto] (URL | -- COMMAND...)`;

/**
 * Each role imports only its own half of the SDK, so that start-up costs what an ordinary program's does.
 * @param {string[]} args
 * @returns {Promise<void>}
 */
async function main([role, ...args]) {
  if (role === 'server' && args.length === 1 && args[0] === 'stdio') {
    const { serveStdio } = await import('@modelcontextprotocol/server/stdio');
    const { buildServer } = await import('./surface.js');
    serveStdio(buildServer);
  } else if (role === 'server' && args[0] === 'http') {
    const { values } = parseArgs({
      args: args.slice(1),
      options: { json: { type: 'boolean' }, stateless: { type: 'boolean' }, issuer: { type: 'string' } },
    });
    const { serveHttp } = await import('./http.js');
    await serveHttp(values);
  } else if (role === 'client') {
    const { values, positionals } = parseArgs({
      args,
      options: { era: { type: 'string', default: 'auto' } },
      allowPositionals: true,
    });
    const launches = args.includes('--');
    if (launches ? positionals.length === 0 : positionals.length !== 1) throw new Error(USAGE);
    const { runClient } = await import('./client.js');
    await runClient(values.era, launches ? positionals : new URL(positionals[0]));
  } else {
    throw new Error(USAGE);
  }
}

try {
  await main(process.argv.slice(2));
} catch (error) {
  console.error(String(error));
  process.exit(1);
}
