// What works under any test runner.

export { check, Failed, fuzz } from './commands.js';
export { startMock } from './mock.js';

/** @typedef {import('./commands.js').Options} Options */
/** @typedef {import('./commands.js').Report} Report */
/** @typedef {import('./commands.js').Server} Server */
/** @typedef {import('./mock.js').Call} Call */
/** @typedef {import('./mock.js').Mock} Mock */
/** @typedef {import('./mock.js').Script} Script */
