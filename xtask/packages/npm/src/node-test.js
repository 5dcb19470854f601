// Tests for `node:test`.

import { describe, test } from 'node:test';
import { setImmediate } from 'node:timers/promises';

import { startMock as start } from './mock.js';
import { Suite } from './suite.js';

export { check, Failed, fuzz } from './commands.js';

/** @import { Mock, Options, Script, Server } from './index.js' */

/**
 * Declares a test for each scenario in a file or below a folder.
 * @param {string} path
 * @param {Server | (() => Server)} server A function is called when the first test runs.
 * @param {Options} [options]
 */
export function scenarios(path, server, options = {}) {
  const suite = new Suite(path, server, options);
  // This runner does not say which tests it has selected. So they all start at once, and each adds its name.
  /** @type {Set<string>} */
  const selected = new Set();
  describe(path, { concurrency: true }, () => {
    for (const name of suite.names) {
      test(name, async (context) => {
        selected.add(name);
        await setImmediate();
        const reason = await suite.test(name, selected);
        if (reason !== undefined) context.skip(reason);
      });
    }
  });
}

/**
 * Starts a scripted mock, which ends with the test of this `context`.
 * @param {import('node:test').TestContext} context
 * @param {Script} [script]
 * @param {Options} [options]
 * @returns {Promise<Mock>}
 */
export async function startMock(context, script, options) {
  const mock = await start(script, options);
  context.after(mock.close);
  return mock;
}
