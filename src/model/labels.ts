export type LabelValue = string | number | boolean | null;
export type Labels = Readonly<Record<string, LabelValue>>;

/** What a set of labels is attached to. */
export const LABEL_LEVELS = { context: 1, domain: 2, indom: 4, cluster: 8, item: 16, instances: 32 } as const;
export type LabelLevel = keyof typeof LABEL_LEVELS;

export interface LabelSet {
  /** `NO_INSTANCE` at every level but `instances`. */
  readonly instance: number;
  readonly labels: Labels;
}

export function isLabelName(name: string): boolean {
  return /^[A-Za-z]\w{0,254}$/.test(name);
}
