// A scripted mock server, for tests of a client.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';

import { Failed } from './commands.js';
import { programPath } from './program.js';

/** @typedef {string | Record<string, unknown>} Script The path of a mock's script, or what such a file would hold. */
/** @typedef {{ method: string, name: string, arguments: Record<string, any> }} Call */
/**
 * `calls` has the tool calls, prompts and reads that the mock has received so far, in order.
 * @typedef {{ url: string, readonly calls: Call[], close(): Promise<void> }} Mock
 */

/**
 * Starts `mcp-proctor mock` on a free port.
 * @param {Script} [script]
 * @param {import('./commands.js').Options} [options]
 * @returns {Promise<Mock>}
 */
export async function startMock(script, { flags = [], cwd } = {}) {
  const folder = await mkdtemp(join(tmpdir(), 'mcp-proctor-'));
  const log = join(folder, 'calls.jsonl');
  const file = typeof script === 'string' ? script : join(folder, 'script.yaml');
  if (typeof script === 'object') await writeFile(file, JSON.stringify(script));
  const ownFlags = ['--http=127.0.0.1:0', `--call-log=${log}`, ...(script === undefined ? [] : [`--script=${file}`])];
  const child = spawn(programPath(), ['mock', ...ownFlags, ...flags], { cwd });
  const [ended, stderr] = [once(child, 'close'), text(child.stderr)];

  /** @type {Call[] | undefined} */
  let callsAtClose;
  /** @returns {Call[]} */
  const readCalls = () => {
    const lines = existsSync(log) ? readFileSync(log, 'utf8').split('\n').slice(0, -1) : [];
    return lines.map((line) => JSON.parse(line));
  };
  const close = async () => {
    // The mock ends when its stdin does.
    child.stdin.destroy();
    await ended;
    callsAtClose ??= readCalls();
    await rm(folder, { recursive: true, force: true });
  };

  const [url] = await Promise.race([once(createInterface(child.stdout), 'line'), ended.then(() => [])]);
  if (!url) {
    await close();
    throw new Failed(await stderr);
  }
  return {
    url,
    close,
    get calls() {
      return callsAtClose ?? readCalls();
    },
  };
}
