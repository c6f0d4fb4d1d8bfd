import { expect, test } from 'vitest';
import { TUTORIAL, canFollowTutorial, followTutorial } from './support/tutorial.js';

test.skipIf(!canFollowTutorial)(
  "the tutorial's commands print what it shows, and its last step leaves nothing running",
  { timeout: 300_000 },
  async () => {
    const host = await followTutorial(TUTORIAL);
    await expect.poll(host.processes).not.toMatch(/pmdapipe|runtime|pmproxy|shop\.log/);
  },
);
