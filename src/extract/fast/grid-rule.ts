import type { Change, DeltaBuilder, Group } from '../../series/delta.js';
import { labelFields, type MetricSpec } from '../../series/metric-spec.js';
import type { Slice } from '../slice.js';
import type { ExtractionSpec } from '../spec/spec.js';
import type { Stretch } from '../stretch.js';
import { amountsReader, readsDoubles, type AmountsReader } from './amounts.js';
import { cellAt, firstRows, groupSizes, lastRows, layouts, rowGroups, textOf } from './grid.js';
import { compileGrouping, type Grouping } from './grouping.js';
import type { Column } from './layout.js';

/** They bound what a metric keeps. A line past them goes to the reader. */
const [MOST_OUTCOMES, LONGEST_KEY] = [4096, 256];

/** The series that a row fed, or why it fed none. */
interface Outcome {
  change: Change | undefined;
  readonly miss: string;
}

/** The fields that say which series a row feeds, if any. */
function decidingFields(metric: MetricSpec): string[] {
  const conditions = Object.keys({ ...metric.when, ...metric.unless });
  return [...new Set([...labelFields(metric).map(([, field]) => field), ...conditions])];
}

export function columnsFor(metrics: readonly MetricSpec[]): Column[] {
  const fields = new Set(metrics.flatMap((metric) => decidingFields(metric).concat(metric.value ?? [])));
  const numbers = metrics.filter(readsDoubles).map(({ value }) => value);
  return Array.from(fields, (field) => ({ field, isNumber: numbers.includes(field) }));
}

/** Does for one metric, with the rows of the grid, what the reader did for an earlier line with the same bytes. */
export class GridRule {
  /** By a row's layout and its bytes in the deciding columns. */
  readonly #outcomes = new Map<string, Outcome>();
  readonly #deciding: readonly number[];
  readonly #group: Grouping | undefined;
  /** Undefined if each row gives 1. */
  readonly #readAmounts: AmountsReader | undefined;

  constructor(
    spec: ExtractionSpec,
    private readonly metric: number,
    columns: readonly Column[],
    private readonly delta: DeltaBuilder,
  ) {
    const own = Object.values(spec.metrics)[metric] as MetricSpec;
    const columnOf = (name: string | undefined): number => columns.findIndex(({ field }) => field === name);
    this.#deciding = decidingFields(own).map(columnOf);
    this.#group = compileGrouping(this.#deciding);
    this.#readAmounts =
      own.value === undefined ? undefined : amountsReader(own, columnOf(own.value), spec.format === 'json');
  }

  /** Notes what the stretch's rows give, and says how many they are. If one needs the reader, it says which instead. */
  gather(stretch: Stretch): number {
    const { metric } = this;
    const { records, fed } = stretch;
    if (!this.#group) return 0;
    const groups: (Group | undefined)[] = [];
    for (let group = 0, count = this.#group(records); group < count; group++) {
      const first = firstRows[group] as number;
      const rows = groupSizes[group] as number;
      const outcome = this.#outcomes.get(this.#keyOf(first));
      if (!outcome) return first;
      if (outcome.change?.isSpent) outcome.change = this.delta.changeAt(metric, outcome.change.key);
      if (!outcome.change) stretch.misses.push({ metric, reason: outcome.miss, rows });
      groups.push(outcome.change && { change: outcome.change, rows, last: lastRows[group] as number });
    }
    if (!groups.some(Boolean)) return records;

    const { amounts, areAllRead = true } = this.#readAmounts?.(records) ?? {};
    if (groups.includes(undefined) || !areAllRead) {
      for (let row = 0; row < records; row++) {
        if (!groups[rowGroups[row] as number]) continue;
        if (Number.isNaN(amounts?.[row])) return row;
        fed[row] = 1;
      }
    } else fed.fill(1);
    stretch.feeds.push({ groups, values: amounts && { amounts, groupOf: rowGroups.slice(0, records) } });
    return records;
  }

  /** Keeps what the reader has just made of a row's line. */
  learn(row: number, slice: Slice): void {
    const key = this.#keyOf(row);
    const outcome =
      key.length > LONGEST_KEY || this.#outcomes.has(key) ? undefined : slice.lastOutcome(this.metric);
    if (outcome === undefined) return;
    if (this.#outcomes.size === MOST_OUTCOMES) this.#outcomes.clear();
    this.#outcomes.set(
      key,
      typeof outcome === 'string' ? { change: undefined, miss: outcome } : { change: outcome, miss: '' },
    );
  }

  #keyOf(row: number): string {
    let key = String(layouts[row]);
    for (const column of this.#deciding) key += `\n${textOf(cellAt(column, row))}`;
    return key;
  }
}
