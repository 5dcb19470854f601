// The scenarios at one path, of which all that a test runner has selected are played in one run.

import { Failed, play, scenarioNames } from './commands.js';

/** @import { Options, Outcome, Server } from './commands.js' */

export class Suite {
  /**
   * The run that will give each waiting scenario its outcome.
   * @type {Map<string, Promise<(name: string) => Outcome>>}
   */
  #runs = new Map();
  /** @type {Set<string>} */
  #played = new Set();
  /** @type {Promise<unknown>} */
  #lastRun = Promise.resolve();
  #play;

  /**
   * @param {string} path
   * @param {Server | (() => Server)} server
   * @param {Options} options
   */
  constructor(path, server, options) {
    this.names = scenarioNames(path, options);
    this.#play = (/** @type {string[]} */ names) => {
      const target = typeof server === 'function' ? server() : server;
      return play(path, names.length < this.names.length ? names : undefined, target, options);
    };
  }

  /**
   * Rejects if the scenario fails, and returns the reason if it was skipped. A test that is run again is played again.
   * @param {string} name
   * @param {Iterable<string>} selected
   * @returns {Promise<string | undefined>}
   */
  async test(name, selected) {
    const run = this.#runs.get(name) ?? this.#startRun(name, selected);
    this.#runs.delete(name);
    const outcome = (await run)(name);
    if (outcome.status === 'failed') {
      const failure = new Failed(outcome.message);
      // The finding names its place, and our own frames would only hide that.
      failure.stack = `${failure.name}: ${failure.message}`;
      throw failure;
    }
    return outcome.status === 'skipped' ? outcome.message : undefined;
  }

  /**
   * @param {string} name
   * @param {Iterable<string>} selected
   */
  #startRun(name, selected) {
    const names = [...new Set([name, ...selected])].filter((other) => other === name || !this.#played.has(other));
    // A server may hold a lock or a port, so one run goes on at a time.
    const run = this.#lastRun.then(() => this.#play(names));
    this.#lastRun = run.catch(() => {});
    for (const other of names) {
      this.#played.add(other);
      this.#runs.set(other, run);
    }
    return run;
  }
}
