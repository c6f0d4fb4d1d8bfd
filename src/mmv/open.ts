import { refuse } from './check.js';
import type { Declaration, Family, InstanceDomain, Place } from './declaration.js';
import type { Slot } from './encode.js';
import { joinFile, publishFile, type MappedFile } from './file.js';
import { defaultFolder } from './folder.js';
import { planFile, type Declarations, type MmvOptions, type PlannedMetric } from './plan.js';
import { Roster } from './roster.js';

export interface Mmv<Declared extends Declarations> extends Disposable {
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
  const { spec, planned } = planFile(name, options);
  return bindAll(
    publishFile(options.folder ?? defaultFolder(), spec, options.shared ?? false),
    planned,
    options,
  );
}

/** From a worker thread or another process, updates the metrics that `openMmv` published with the same arguments. */
export function joinMmv<Declared extends Declarations>(
  name: string,
  options: MmvOptions<Declared>,
): Mmv<Declared> {
  const { spec, planned } = planFile(name, options);
  return bindAll(joinFile(options.folder ?? defaultFolder(), spec), planned, options);
}

function bindAll<Declared extends Declarations>(
  file: MappedFile,
  planned: readonly PlannedMetric[],
  { sentinel = false }: MmvOptions<Declared>,
): Mmv<Declared> {
  const { path, memory, close } = file;
  const rosters = new Map<InstanceDomain, Roster>();
  const entries = planned.map((metric) => {
    const { name, domain, declaration } = metric;
    const bind = (position: number): unknown =>
      declaration.bind({
        memory,
        sentinel,
        shared: file.lock !== undefined,
        slots: slotsOf(file, metric, position),
      });
    if (!domain) return [name, bind(0)] as const;
    const roster = rosters.get(domain) ?? new Roster(file, domain, planned);
    rosters.set(domain, roster);
    return [name, new Handles(name, roster, bind)] as const;
  });
  return {
    path,
    metrics: Object.fromEntries(entries) as Mmv<Declared>['metrics'],
    close,
    [Symbol.dispose]: close,
  };
}

function slotsOf(file: MappedFile, { parts }: PlannedMetric, position: number): Place['slots'] {
  return parts.flatMap(({ item, buckets }) => {
    const each = buckets?.length ?? 1;
    return file.slots.get(item)!.slice(position * each, (position + 1) * each);
  }) as [Slot, ...Slot[]];
}

class Handles<Handle> implements Family<Handle, string> {
  private readonly byName = new Map<string, Handle>();
  private readonly byPosition = new Map<number, Handle>();

  constructor(
    private readonly metric: string,
    private readonly roster: Roster,
    private readonly bind: (position: number) => Handle,
  ) {}

  instance(name: string): Handle {
    return (
      this.byName.get(name) ??
      this.handleAt(
        this.roster.find(name) ?? refuse(`the metric "${this.metric}" has no instance "${name}"`),
        name,
      )
    );
  }

  addInstance(name: string): Handle {
    return this.byName.get(name) ?? this.handleAt(this.roster.findOrAdd(name), name);
  }

  private handleAt(position: number, name: string): Handle {
    const handle = this.byPosition.get(position) ?? this.bind(position);
    this.byPosition.set(position, handle);
    // Names that went to the fallback are not kept, as there may be no end of them.
    if (this.roster.find(name) === position) this.byName.set(name, handle);
    return handle;
  }
}
