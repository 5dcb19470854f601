import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { test } from 'node:test';

import { fuzz, scenarios, startMock } from 'mcp-proctor/node-test';

const PROGRAM = 'node_modules/.bin/mcp-proctor';
/** @type {string[]} */
const SERVER = JSON.parse(process.env.TRIAL_SERVER ?? '');

let runs = 0;
scenarios('mcp-tests', () => {
  assert.equal(++runs, 1, 'one run serves all the tests');
  return SERVER;
});

test('fuzz gives its report', async () => {
  const report = await fuzz(SERVER, { flags: ['--duration', '500ms', '--revision', '2025-11-25'] });
  assert.equal(report.verdict, 'pass');
});

test('a wrong script says why', async (context) => {
  await assert.rejects(startMock(context, { tool: [] }), /did you mean `tools`/);
});

test('the launcher passes on stdio and the exit status', () => {
  const input = '{"jsonrpc":"2.0","id":1,"method":"ping"}\n';
  assert.equal(JSON.parse(spawnSync(PROGRAM, ['mock'], { input, encoding: 'utf8' }).stdout).id, 1);
  assert.equal(spawnSync(PROGRAM, ['no-such-command']).status, 2);
});

test('the launcher passes on a signal', async () => {
  const launcher = spawn(PROGRAM, ['mock', '--http', '127.0.0.1:0']);
  await once(launcher.stdout, 'data');
  launcher.kill('SIGTERM');
  // The pipes close only once the program has ended too.
  assert.deepEqual(await once(launcher, 'close'), [null, 'SIGTERM']);
});
