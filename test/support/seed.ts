import fc from 'fast-check';

// Every property test is seeded and quick. FUZZ_SECONDS runs each for that long instead, on FUZZ_SEED.
const seconds = Number(process.env.FUZZ_SECONDS ?? 0);
fc.configureGlobal({
  seed: Number(process.env.FUZZ_SEED ?? 128),
  ...(seconds > 0 ? { numRuns: 1e9, interruptAfterTimeLimit: seconds * 1000 } : { numRuns: 200 }),
});
