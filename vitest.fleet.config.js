import { defineConfig } from 'vitest/config';
import base from './vitest.config.js';

export default defineConfig({
  test: {
    ...base.test,
    include: ['test/fleet/*.fleet.ts'],
    expect: { poll: { timeout: 90_000, interval: 250 } },
    testTimeout: 300_000,
  },
});
