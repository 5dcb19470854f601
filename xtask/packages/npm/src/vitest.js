// Tests for vitest.

import { describe, onTestFinished, test } from 'vitest';

import { startMock as start } from './mock.js';
import { Suite } from './suite.js';

export { check, Failed, fuzz } from './commands.js';

/** @import { Mock, Options, Script, Server } from './index.js' */

/** The program has timeouts of its own, and the first test waits for the whole run. */
const NO_TIMEOUT = 0;

/**
 * Declares a test for each scenario in a file or below a folder.
 * @param {string} path
 * @param {Server | (() => Server)} server A function is called when the first test runs.
 * @param {Options} [options]
 */
export function scenarios(path, server, options = {}) {
  const suite = new Suite(path, server, options);
  describe(path, () => {
    for (const name of suite.names) {
      test(name, { timeout: NO_TIMEOUT }, async ({ task, skip }) => {
        const selected = (task.suite?.tasks ?? [task]).filter((other) => other.mode === 'run');
        const reason = await suite.test(name, selected.map((other) => other.name));
        if (reason !== undefined) skip(reason);
      });
    }
  });
}

/**
 * Starts a scripted mock, which ends with the current test.
 * @param {Script} [script]
 * @param {Options} [options]
 * @returns {Promise<Mock>}
 */
export function startMock(script, options) {
  const starting = start(script, options);
  onTestFinished(() => starting.then((mock) => mock.close(), () => {}));
  return starting;
}
