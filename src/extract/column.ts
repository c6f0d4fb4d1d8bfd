import type { Amount } from './numbers.js';

interface LabelSet {
  readonly values: readonly string[];
  readonly key: string;
}

const NO_LABELS: LabelSet = { values: [], key: '' };

/** What each line of a slice gives one metric. */
export class Column {
  /** The label values that these lines have. Lines that agree mostly share an entry. */
  readonly labelSets: LabelSet[] = [NO_LABELS];
  /** The values that are not doubles, by line. */
  readonly others = new Map<number, bigint | string>();

  /** `doubles` has NaN for each line that gives no double. `labelIds` has each line's place in `labelSets`. */
  constructor(
    readonly doubles: Float64Array,
    readonly labelIds: Uint16Array,
  ) {}

  keyAt(line: number): string {
    return (this.labelSets[this.labelIds[line] as number] as LabelSet).key;
  }

  valueAt(line: number): Amount | string | undefined {
    const double = this.doubles[line];
    return Number.isNaN(double) ? this.others.get(line) : double;
  }
}
