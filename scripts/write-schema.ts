// Regenerates pcp-pipe.schema.json. Run it with `npx tsx scripts/write-schema.ts`.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { editorSchema } from '../src/config/yaml/schema.js';
import { PACKAGE_ROOT } from '../src/os/package-info.js';

writeFileSync(join(PACKAGE_ROOT, 'pcp-pipe.schema.json'), `${JSON.stringify(editorSchema(), null, 2)}\n`);
