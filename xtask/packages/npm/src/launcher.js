#!/usr/bin/env node
// Runs the program in our place: with our stdio and signals, and with its exit status as ours.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';

import { programPath } from './program.js';

const COULD_NOT_COMPLETE = 3;
/** @type {NodeJS.Signals[]} */
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

try {
  const child = spawn(programPath(), process.argv.slice(2), { stdio: 'inherit' });
  for (const signal of SIGNALS) {
    // On Windows the console tells the program too, and `kill` would end it before it has cleaned up.
    process.on(signal, () => process.platform === 'win32' || child.kill(signal));
  }
  const [status, signal] = /** @type {[number, null] | [null, NodeJS.Signals]} */ (await once(child, 'exit'));
  process.exitCode = signal === null ? status : 128 + constants.signals[signal];
  if (signal !== null && SIGNALS.includes(signal)) {
    process.removeAllListeners(signal).kill(process.pid, signal);
  }
} catch (error) {
  console.error(`error: ${error instanceof Error ? error.message : error}`);
  process.exitCode = COULD_NOT_COMPLETE;
}
