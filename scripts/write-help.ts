// Writes the `help` file from the agent's own declarations.
import { writeFileSync } from 'node:fs';
import { declaredMetrics } from './declared-metrics.js';
import { PACKAGE_ROOT } from '../src/os/package-info.js';
import { helpText } from '../src/pmda/index.js';

writeFileSync(`${PACKAGE_ROOT}help`, helpText(declaredMetrics()));
