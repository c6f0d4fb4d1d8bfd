import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    setupFiles: ['test/support/seed.ts'],
    // Limits for a hang, not measures of speed: a loaded machine must still pass.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000, interval: 25 } },
    // Most tests spend their time waiting for pmcd, so two cores keep three busy.
    maxWorkers: 3,
  },
});
