import { Attachment } from './attachment.js';
import type { Declaration } from './declaration.js';
import { joinerOf, publishFile, unpublishedFile, type MappedFile } from './file.js';
import { inFolder } from './folder.js';
import { IdFile } from './id-file.js';
import { LabelledInstances, NamedInstances } from './instances/families.js';
import { planFile, type Declarations, type MmvOptions, type Plan, type PlannedMetric } from './plan.js';

export interface Mmv<Declared extends Declarations> extends Disposable {
  /** Empty if `optional` found nowhere to publish. */
  readonly path: string;
  readonly metrics: {
    readonly [Name in keyof Declared]: Declared[Name] extends Declaration<infer Result> ? Result : never;
  };
  /** Lets go of the file. Handles stay safe to use, and change nothing. */
  close(): void;
}

/** Publishes metrics as `mmv.NAME.*`, replacing any file of that name. Throws for what the agent would get wrong. */
export function openMmv<Declared extends Declarations>(
  name: string,
  options: MmvOptions<Declared>,
): Mmv<Declared> {
  const plan = planFile('openMmv', name, options);
  return (
    inFolder(options, (folder) => bindAll(plan, publishFile(folder, plan.spec, plan.shared))) ??
    bindAll(plan, unpublishedFile(plan.spec))
  );
}

/**
 * From a worker thread or another process, updates the metrics that `openMmv` published with the same arguments.
 * When they are published again, its handles move to the new file.
 */
export function joinMmv<Declared extends Declarations>(
  name: string,
  options: MmvOptions<Declared>,
): Mmv<Declared> {
  const plan = planFile('joinMmv', name, { ...options, shared: true });
  const joined = inFolder(options, (folder) => {
    const join = joinerOf(folder, plan.spec);
    return bindAll<Declared>(plan, join(), join);
  });
  return joined ?? bindAll(plan, unpublishedFile(plan.spec));
}

function bindAll<Declared extends Declarations>(
  plan: Plan,
  file: MappedFile,
  rejoin?: () => MappedFile,
): Mmv<Declared> {
  const { path } = file;
  const grows = plan.spec.indoms.some(({ room }) => room);
  const attachment = new Attachment(plan, file, new IdFile(grows ? path : ''), rejoin);
  const bind = (metric: PlannedMetric): unknown => {
    const { domain, by, declaration } = metric;
    if (!domain) return declaration.bind(attachment.siteOf(metric));
    return new (by ? LabelledInstances : NamedInstances)(attachment, metric, domain);
  };
  const metrics = Object.fromEntries(plan.metrics.map((metric) => [metric.name, bind(metric)]));
  const close = (): void => attachment.close();
  return { path, metrics: metrics as Mmv<Declared>['metrics'], close, [Symbol.dispose]: close };
}
