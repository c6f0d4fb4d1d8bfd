import { spawnSync } from 'node:child_process';
import { cpus } from 'node:os';
import { fileURLToPath } from 'node:url';

const TOPICS = [
  'agent',
  'config',
  'run',
  'extract',
  'release',
  'follow',
  'scale',
  'mmv',
  'archive',
  'import',
];

const asked = process.argv.slice(2);
const unknown = asked.find((topic) => !TOPICS.includes(topic));
if (unknown) throw new Error(`no benchmark is named "${unknown}"; choose from ${TOPICS.join(', ')}`);

// With this set, each start of Node first spends about 0.2 s on certificates. pmcd's service has no such setting.
delete process.env.NODE_EXTRA_CA_CERTS;

console.log(`Node ${process.version}, ${cpus().length} x ${cpus()[0]?.model}`);
for (const topic of asked.length > 0 ? asked : TOPICS) {
  // Each gets a fresh process, so that none inherits another's heap or compiled code.
  const script = fileURLToPath(new URL(`${topic}.ts`, import.meta.url));
  const { status } = spawnSync(process.execPath, [...process.execArgv, script], { stdio: 'inherit' });
  if (status !== 0) process.exitCode = 1;
}
