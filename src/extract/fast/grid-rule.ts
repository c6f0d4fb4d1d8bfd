import type { DeltaBuilder, Group } from '../../series/delta.js';
import { labelFields, type MetricSpec } from '../../series/metric-spec.js';
import { NO_MATCH } from '../reader.js';
import type { Outcome, Slice } from '../slice.js';
import type { Stretch } from '../stretch.js';
import { amountsReader, type AmountsReader } from './amounts.js';
import type { Column, Columns } from './columns.js';
import { firstRows, groupSizes, lastRows, layouts, rowGroups } from './grid.js';
import { groupingBy, type Grouping } from './grouping.js';
import { fieldOfMetric } from './match-layouts.js';

/** They bound what a metric keeps. A line past them goes to the reader. */
const [MOST_OUTCOMES, LONGEST_KEY] = [4096, 256];

/** Does for one metric, with the rows of the grid, what the reader did for an earlier line with the same values. */
export class GridRule {
  /** The columns that say which series a row feeds, if any. */
  readonly #deciding: readonly Column[];
  /** By a row's layout and its values in those. */
  readonly #outcomes = new Map<string, Outcome>();
  readonly #group: Grouping;
  /** Undefined if each row gives 1. */
  readonly #value: Column | undefined;
  readonly #readAmounts: AmountsReader | undefined;

  /** `conditions` are those of the command. */
  constructor(
    spec: MetricSpec,
    private readonly metric: number,
    columns: Columns,
    conditions: readonly Column[],
    private readonly delta: DeltaBuilder,
  ) {
    const fields = [
      ...labelFields(spec).map(([, field]) => field),
      ...Object.keys({ ...spec.when, ...spec.unless }),
    ];
    const columnOf = (field: string): Column => columns.named(fieldOfMetric(field, metric, spec.match));
    const named = new Set(fields.map(columnOf));
    this.#deciding = [...named, ...conditions, ...columns.condition(spec.if)];
    this.#group = groupingBy(this.#deciding);
    this.#value = spec.value === undefined ? undefined : columnOf(spec.value);
    this.#readAmounts = this.#value && amountsReader(spec, this.#value);
  }

  /** Notes what the stretch's rows give, and says how many they are. If one needs the reader, it says which instead. */
  gather(stretch: Stretch): number {
    const { records, fed } = stretch;
    const groups: (Group | undefined)[] = [];
    for (let group = 0, count = this.#group(records); group < count; group++) {
      const first = firstRows[group] as number;
      const rows = groupSizes[group] as number;
      const outcome = this.#outcomes.get(this.#keyOf(first));
      if (!outcome) return first;
      if (outcome.change?.isSpent) outcome.change = this.delta.changeAt(this.metric, outcome.change.key);
      if (outcome.unread && this.metric === 0) stretch.unread += rows;
      if (outcome.miss) stretch.misses.push({ ...outcome.miss, rows });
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
    // An expression may give other rows the value that it did not give this one.
    if (this.#value?.isComputed && this.#value.valueAt(row) === undefined) return;
    const key = this.#keyOf(row);
    const outcome =
      key.length > LONGEST_KEY || this.#outcomes.has(key) ? undefined : slice.lastOutcome(this.metric);
    // A row goes to `overflow` only while a roster lasts.
    if (!outcome || outcome.change?.key === null) return;
    // Any other reason for not reading a line may not hold for the next line of its layout.
    if (outcome.unread !== undefined && outcome.unread !== NO_MATCH) return;
    if (this.#outcomes.size === MOST_OUTCOMES) this.#outcomes.clear();
    this.#outcomes.set(key, outcome);
  }

  #keyOf(row: number): string {
    let key = String(layouts[row]);
    for (const column of this.#deciding) key += `\n${column.keyAt(row)}`;
    return key;
  }
}
