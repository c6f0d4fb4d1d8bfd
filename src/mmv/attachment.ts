import { errnoOf, messageOf } from '../model/errors.js';
import type { Labels } from '../model/labels.js';
import { warn } from './check.js';
import type { InstanceDomain } from './declaration.js';
import type { MappedFile } from './file.js';
import type { IdFile } from './id-file.js';
import { Roster } from './instances/roster.js';
import { slotsOf, type Plan, type PlannedMetric } from './plan.js';
import type { Place, Site } from './site.js';

/** How often a joiner looks for a successor that could not tell it, as when the old file had been deleted. */
const LOOK_EVERY_MS = 1000;

/** Matches no file's generation: those count up from 0, and a replaced file's is -1. */
const NO_GENERATION = -2;

/** The file behind a set of handles, and its instances. A joiner's moves on to each file that replaces it. */
export class Attachment {
  private readonly rosters = new Map<InstanceDomain, Roster>();
  private seen: number | undefined;
  private readonly timer: NodeJS.Timeout | undefined;
  private hasWarned = false;

  constructor(
    private readonly plan: Plan,
    private file: MappedFile,
    private readonly ids: IdFile,
    private rejoin?: () => MappedFile,
  ) {
    this.timer = rejoin && setInterval(() => this.follow(), LOOK_EVERY_MS).unref();
  }

  rosterOf(domain: InstanceDomain): Roster {
    this.catchUp();
    let roster = this.rosters.get(domain);
    if (!roster)
      this.rosters.set(domain, (roster = new Roster(this.file, this.ids, domain, this.plan.metrics)));
    return roster;
  }

  /** `name` and `labels` are those of the instance, for a metric that has instances. */
  siteOf(metric: PlannedMetric, name = '', labels?: Labels): Site {
    const { domain } = metric;
    const { shared, sentinel } = this.plan;
    return {
      shared,
      sentinel,
      fixed: !shared && (!domain || this.rosterOf(domain).isDeclared(name)),
      find: () => {
        const position = domain ? this.rosterOf(domain).find(name) : this.singular();
        return position === undefined ? undefined : this.placeAt(position);
      },
      findOrAdd: () =>
        this.placeAt(domain ? this.rosterOf(domain).findOrAdd(name, labels).position : this.singular()),
      slotsAt: (position) => slotsOf(this.file.slots, metric, position),
    };
  }

  close(): void {
    clearInterval(this.timer);
    this.rejoin = undefined;
    this.ids.close();
    this.file.close();
  }

  /** The position of a metric that has no instances. */
  private singular(): number {
    this.catchUp();
    return 0;
  }

  private placeAt(position: number): Place {
    const { memory, generation } = this.file;
    return { memory, position, generation, seen: this.seen! };
  }

  /** Reads the generation before the instances, so that a change between the two is noticed at the next update. */
  private catchUp(): void {
    if (this.seen === this.file.generation[0]) return;
    this.seen = this.file.generation[0];
    if (this.follow()) this.catchUp();
  }

  /** Whether it moved to another file. */
  private follow(): boolean {
    const old = this.file;
    try {
      if (!this.rejoin || old.standing() !== 'replaced') return false;
      old.close();
      this.file = this.rejoin();
    } catch (error) {
      // A missing file gets no warning, since another may be about to take its place.
      if (!this.hasWarned && errnoOf(error) !== 'ENOENT') {
        warn(`this worker cannot follow ${old.path}, so its updates are lost: ${messageOf(error)}`);
        this.hasWarned = true;
      }
      return false;
    }
    // Sends every handle to look again.
    old.generation[0] = NO_GENERATION;
    this.rosters.clear();
    this.seen = undefined;
    this.hasWarned = false;
    return true;
  }
}
