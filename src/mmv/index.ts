export {
  instanceDomain,
  type Family,
  type InstanceDomain,
  type LabelledFamily,
  type Declaration,
} from './declaration.js';
export { histogram, type Histogram } from './histogram.js';
export { counter, gauge, type Counter, type Gauge } from './numbers.js';
export { joinMmv, openMmv, type Mmv } from './open.js';
export type { MmvOptions } from './plan.js';
export { publishRegistry, type RegistryBridge, type RegistryOptions } from './registry/bridge.js';
export { text, type Text } from './text.js';
export { timer, type Interval, type Timer } from './timer.js';

export * from './perl/constants.js';
export * from './perl/functions.js';
