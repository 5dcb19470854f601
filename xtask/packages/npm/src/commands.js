// The commands `check`, `fuzz` and `run`, as functions.

import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { programPath, run, split } from './program.js';

/** @typedef {string | URL | string[]} Server A URL, or the command that starts the server: as one line, or as its words. */
/** @typedef {{ flags?: string[], cwd?: string }} Options `flags` are those of the command line. */
/** @typedef {{ requirement: string, severity: string, message: string, tool?: string } & Record<string, any>} Finding */
/** @typedef {{ verdict: string, findings: Finding[] } & Record<string, any>} Report The JSON report. */
/** @typedef {{ name: string, status: 'passed' | 'failed' | 'skipped', message: string }} Outcome */

/** The run did not pass. The message is what the program printed. */
export class Failed extends Error {
  name = 'Failed';
  #report;

  /**
   * @param {string} message
   * @param {Report} [report]
   */
  constructor(message, report) {
    super(message);
    this.#report = report;
  }

  /** It is no own property, as test runners print all of those. */
  get report() {
    return this.#report;
  }
}

/**
 * Judges a server against the specification. Rejects with {@link Failed} unless it passes.
 * @param {Server} server
 * @param {Options} [options]
 * @returns {Promise<Report>}
 */
export function check(server, options = {}) {
  return reportOfAPass('check', server, options);
}

/**
 * Looks for bugs in a server's tools. Rejects with {@link Failed} unless it passes.
 * @param {Server} server
 * @param {Options} [options]
 * @returns {Promise<Report>}
 */
export function fuzz(server, options = {}) {
  return reportOfAPass('fuzz', server, options);
}

/**
 * @param {string} path
 * @param {Options} options
 * @returns {string[]}
 */
export function scenarioNames(path, { flags = [], cwd }) {
  const words = ['run', path, '--list', '--json', ...flags];
  const listed = execFileSync(programPath(), words, { cwd, encoding: 'utf8', stdio: 'pipe', maxBuffer: Infinity });
  const names = JSON.parse(listed).scenarios.map((/** @type {{ name: string }} */ scenario) => scenario.name);
  if (names.length === 0) throw new Failed(`there is no scenario in ${path}`);
  return names;
}

/**
 * Plays the scenarios with these names, or all. A failure that belongs to no scenario fails them all.
 * @param {string} path
 * @param {string[] | undefined} names
 * @param {Server} server
 * @param {Options} options
 * @returns {Promise<(name: string) => Outcome>}
 */
export async function play(path, names, server, options) {
  const only = (names ?? []).map((name) => `--only=${name}`);
  const { status, printed, report } = await runWithReport(['run', path, ...only], 'tests', server, options);
  /** @type {Outcome[]} */
  const outcomes = report?.tests ?? [];
  if (status !== 0 && !outcomes.some((outcome) => outcome.status === 'failed')) {
    return (name) => ({ name, status: 'failed', message: printed });
  }
  const byName = new Map(outcomes.map((outcome) => [outcome.name, outcome]));
  return (name) => byName.get(name) ?? report.unplayed;
}

/**
 * @param {string} command
 * @param {Server} server
 * @param {Options} options
 * @returns {Promise<Report>}
 */
async function reportOfAPass(command, server, options) {
  const { status, printed, report } = await runWithReport([command], 'json', server, options);
  if (status !== 0 || !report) throw new Failed(printed, report);
  return report;
}

/**
 * @param {string[]} start
 * @param {string} format
 * @param {Server} server
 * @param {Options} options
 * @returns {Promise<{ status: number | null, printed: string, report: any }>}
 */
async function runWithReport(start, format, server, { flags = [], cwd }) {
  const folder = await mkdtemp(join(tmpdir(), 'mcp-proctor-'));
  try {
    const file = join(folder, 'report.json');
    const words = [...start, ...flags, `--report=${format}=${file}`, ...target(server)];
    const { status, stdout, stderr } = await run(words, cwd);
    const report = existsSync(file) ? JSON.parse(await readFile(file, 'utf8')) : undefined;
    return { status, printed: stdout || stderr, report };
  } finally {
    await rm(folder, { recursive: true });
  }
}

/**
 * @param {Server} server
 * @returns {string[]}
 */
function target(server) {
  if (Array.isArray(server)) return ['--', ...server];
  return /^https?:\/\//.test(`${server}`) ? [`--url=${server}`] : ['--', ...split(`${server}`)];
}
