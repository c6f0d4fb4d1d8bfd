import { afterEach, expect, test, vi } from 'vitest';

afterEach(() => vi.unstubAllGlobals());

test.each(['v22.12.0', 'v24.0.0', 'v200.0.0'])(
  'Node %s gets only flags that Node supports',
  async (version) => {
    vi.resetModules();
    vi.stubGlobal('process', Object.create(process, { version: { value: version } }));
    const { PROGRAMS } = await import('../../src/os/programs.js');
    const flags = Object.values(PROGRAMS).flatMap(({ flags }) => flags);
    expect(flags).not.toEqual([]);
    expect(flags.filter((flag) => !process.allowedNodeEnvironmentFlags.has(flag))).toEqual([]);
  },
);
