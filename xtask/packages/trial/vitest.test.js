import { execFileSync } from 'node:child_process';

import { check, scenarios, startMock } from 'mcp-proctor/vitest';
import { expect, test } from 'vitest';

const PROGRAM = 'node_modules/.bin/mcp-proctor';

scenarios('mcp-tests', JSON.parse(process.env.TRIAL_SERVER ?? ''));

test('check rejects with the finding', { timeout: 60_000 }, async () => {
  const checking = check(`${PROGRAM} mock --fault "banner-on-stdout"`, { flags: ['--only', 'tools/list'] });
  await expect(checking).rejects.toThrow('write logs to stderr');
});

test('a mock gives its calls while it runs', { timeout: 60_000 }, async () => {
  const mock = await startMock({ tools: [{ name: 'forecast', reply: 'Sunny' }] });
  execFileSync(PROGRAM, ['call', 'forecast', 'city:="Tromsø"', mock.url]);
  expect(mock.calls).toEqual([{ method: 'tools/call', name: 'forecast', arguments: { city: 'Tromsø' } }]);
});
