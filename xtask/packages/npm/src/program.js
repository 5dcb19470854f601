// Finds and starts the mcp-proctor program.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { text } from 'node:stream/consumers';

/** @typedef {{ status: number | null, stdout: string, stderr: string }} Finished */

/** @returns {string} */
export function programPath() {
  const name = `mcp-proctor-${process.platform}-${process.arch}`;
  try {
    return createRequire(import.meta.url).resolve(`${name}/mcp-proctor${process.platform === 'win32' ? '.exe' : ''}`);
  } catch (cause) {
    const cure = 'Install it from where you got mcp-proctor, and do not omit optional dependencies';
    throw new Error(`the package ${name}, which has the program for this platform, is missing. ${cure}`, { cause });
  }
}

/**
 * Quotes group words. A backslash is an ordinary character, as in a path on Windows.
 * @param {string} line
 * @returns {string[]}
 */
export function split(line) {
  const word = /(?:[^\s"']|"[^"]*"|'[^']*')+/g;
  if (line.replace(word, '').trim()) throw new Error('a quote in the command is not closed');
  return (line.match(word) ?? []).map((quoted) => quoted.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
}

/**
 * @param {string[]} words
 * @param {string} [cwd]
 * @returns {Promise<Finished>}
 */
export async function run(words, cwd) {
  const child = spawn(programPath(), words, { cwd, stdio: ['ignore', 'pipe', 'pipe'] });
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  return { status, stdout, stderr };
}
