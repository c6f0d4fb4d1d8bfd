import { kindOf } from '../../series/kinds/index.js';
import type { Change, DeltaBuilder } from '../../series/delta.js';
import { labelFields, type MetricSpec, type MetricSpecs } from '../../series/metric-spec.js';
import type { Slice } from '../slice.js';
import { amountReader, type AmountReader } from './amounts.js';
import { bounds, compileLayout, decimals, type Fit, type Wanted } from './layout.js';
import { Memo } from './memo.js';
import type { NamedOutline } from './outlines.js';

const IS_ALPHANUMERIC = Array.from({ length: 256 }, (_, byte) => /[^\W_]/.test(String.fromCharCode(byte)));

/** The series that a row fed, or why it fed none. */
interface Outcome {
  change: Change | undefined;
  readonly miss: string;
}

interface MetricRule {
  readonly outcomes: Memo<Outcome>;
  /** Undefined if each row gives 1, or none gives anything. */
  readonly readAmount: AmountReader | undefined;
  /** The piece whose decimal is the amount as it stands, or -1. */
  readonly decimal: number;
}

/** What the metrics make of the lines that have one layout. */
export class LayoutRules {
  /** How many lines have had it. */
  fitted = 0;
  readonly #headerStart: Buffer | undefined;

  static of(outline: NamedOutline, metrics: MetricSpecs, delta: DeltaBuilder): LayoutRules | undefined {
    const wanted = {
      bounds: new Set(outline.headerStart === undefined ? [] : [0]),
      decimals: new Set<number>(),
    };
    const rules = Object.values(metrics).map((metric) => ruleFor(metric, outline, wanted));
    if (!rules.every((rule) => rule !== undefined)) return undefined;
    const fit = compileLayout(outline, wanted);
    return fit && new LayoutRules(fit, rules, delta, outline);
  }

  private constructor(
    private readonly fitLayout: Fit,
    private readonly rules: readonly MetricRule[],
    private readonly delta: DeltaBuilder,
    { headerStart }: NamedOutline,
  ) {
    this.#headerStart =
      headerStart === undefined ? undefined : Buffer.from(headerStart.replaceAll('"', '""'));
  }

  /** As a `Fit`. */
  fit(view: DataView, at: number): number {
    const end = this.fitLayout(view, at);
    return end >= 0 && this.#headerStart && mayBeNoRow(view, this.#headerStart) ? -1 : end;
  }

  /** Notes what the line that has just fitted gives each metric. False if the reader is needed. */
  note(view: DataView, slice: Slice): boolean {
    const { rules } = this;
    let feeds = false;
    for (let metric = 0; metric < rules.length; metric++) {
      const rule = rules[metric] as MetricRule;
      const outcome = rule.outcomes.get(view);
      if (outcome === undefined) return false;
      if (outcome.change === undefined) {
        slice.miss(metric, outcome.miss);
        continue;
      }
      if (outcome.change.isSpent) outcome.change = this.delta.changeAt(metric, outcome.change.key);
      const decimal = rule.decimal < 0 ? -1 : (decimals[rule.decimal] as number);
      if (decimal >= 0) slice.observe(outcome.change, decimal);
      else {
        const amount = rule.readAmount ? rule.readAmount(view) : 1;
        if (amount === undefined) return false;
        slice.observe(outcome.change, amount);
      }
      feeds = true;
    }
    return feeds || !slice.wantsRow(false);
  }

  /** Keeps what the reader has just made of the line that fitted. */
  learnOutcomes(view: DataView, slice: Slice): void {
    this.rules.forEach(({ outcomes }, metric) => {
      const outcome = outcomes.get(view) ? undefined : slice.lastOutcome(metric);
      if (typeof outcome === 'string') outcomes.set(view, { change: undefined, miss: outcome });
      else if (outcome) outcomes.set(view, { change: outcome, miss: '' });
    });
  }
}

/** It adds the pieces that it reads to `wanted`. */
function ruleFor(
  metric: MetricSpec,
  { pieceOf, pieces }: NamedOutline,
  wanted: Record<keyof Wanted, Set<number>>,
): MetricRule | undefined {
  const deciding = [
    ...labelFields(metric).map(([, field]) => field),
    ...Object.keys({ ...metric.when, ...metric.unless }),
  ];
  const places = [...new Set(deciding.map(pieceOf))];
  const value = metric.value === undefined ? -1 : pieceOf(metric.value);
  if ([...places, value].some(Number.isNaN)) return undefined;
  for (const piece of [...places, value]) wanted.bounds.add(piece);
  const isDouble = kindOf(metric).reads === 'amount' && !metric.integer;
  if (isDouble) wanted.decimals.add(value);
  const shape = pieces[value]?.shape;
  return {
    outcomes: new Memo(places.filter((piece) => piece >= 0)),
    readAmount: shape && amountReader(metric, value, shape),
    decimal: isDouble && metric.scale === undefined ? value : -1,
  };
}

/** Whether the first value may be blank, or begins as the header's does. */
function mayBeNoRow(view: DataView, headerStart: Buffer): boolean {
  const start = bounds[0] as number;
  if (start === bounds[1] || !IS_ALPHANUMERIC[view.getUint8(start)]) return true;
  let same = 0;
  while (same < headerStart.length && view.getUint8(start + same) === headerStart[same]) same++;
  return same > 0 && same === headerStart.length;
}
