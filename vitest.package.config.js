import { defineConfig } from 'vitest/config';
import base from './vitest.config.js';

// These install from the npm registry, so they stay out of `npm test`.
export default defineConfig({
  test: { ...base.test, include: ['test/package/*.check.ts'], testTimeout: 900_000 },
});
