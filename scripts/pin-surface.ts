// Adds whatever is new to the pinned public surface. It never removes a line.
import { writeFileSync } from 'node:fs';
import { PINNED_PATH, pinnedSurface, publicSurface } from './public-surface.js';

const lines = new Set([...pinnedSurface(), ...(await publicSurface())]);
writeFileSync(PINNED_PATH, `${[...lines].sort().join('\n')}\n`);
