// Makes a .deb and an .rpm of this checkout's build, for this machine's architecture.
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Command } from 'commander';
import { messageOf } from '../src/model/errors.js';
import { buildDeb } from './packaging/deb.js';
import { stagePayload } from './packaging/payload.js';
import { buildRpm } from './packaging/rpm.js';

const { withNode = false, out } = new Command('npm run package --')
  .description('Makes a .deb and an .rpm named pcp-pipe, and prints their paths.')
  .option('--with-node', 'bundle this Node, in place of depending on the nodejs package')
  .option('--out <folder>', 'where the packages go', '.')
  .parse()
  .opts<{ withNode?: boolean; out: string }>();

// npm runs a script in the checkout, wherever it was typed.
const folder = resolve(process.env.INIT_CWD ?? '.', out);
const work = mkdtempSync(join(tmpdir(), 'pcp-pipe-package-'));
try {
  mkdirSync(folder, { recursive: true });
  process.umask(0o022);
  const payload = stagePayload(join(work, 'root'), withNode);
  console.log(buildRpm(payload, join(work, 'rpm'), folder));
  console.log(buildDeb(payload, folder));
} catch (error) {
  console.error(`package: ${messageOf(error)}`);
  process.exitCode = 1;
} finally {
  rmSync(work, { recursive: true });
}
