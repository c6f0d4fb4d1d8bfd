import type { LabelLevel, LabelSet } from '../model/labels.js';
import type { Descriptor, Instance } from '../model/metric.js';
import type { RawValueSet } from './decode-values.js';
import type { ValueList, ValueSet } from './encode-values.js';

/** Which instances a client wants: those listed if `only`, otherwise all but those. */
export interface InstanceFilter {
  readonly only: boolean;
  readonly ids: ReadonlySet<number>;
}

export interface Profile {
  /** Whether an instance domain with no filter is left out. */
  readonly excludeOthers: boolean;
  readonly filters: ReadonlyMap<number, InstanceFilter>;
}

export const TEXT_FLAGS = { oneLine: 1, long: 2, metric: 4, indom: 8 } as const;
export const ATTRIBUTE_KEYS = { uid: 11, gid: 12, pid: 14 } as const;
export const STATE_CHANGES = { labels: 8, names: 16 } as const;

/** What pmcd sends an agent. A client sends pmcd the same, with values of its own making. */
export type Request<Values = RawValueSet> =
  | { readonly kind: 'credentials' }
  | { readonly kind: 'error'; readonly code: number }
  | { readonly kind: 'attribute'; readonly key: number; readonly value: string }
  | { readonly kind: 'profile'; readonly profile: Profile }
  | { readonly kind: 'fetch'; readonly pmids: readonly number[] }
  | { readonly kind: 'store'; readonly sets: readonly Values[] }
  | { readonly kind: 'descriptor'; readonly pmid: number }
  | { readonly kind: 'instances'; readonly indom: number; readonly id?: number; readonly name?: string }
  | { readonly kind: 'text'; readonly id: number; readonly of: 'metric' | 'indom'; readonly long: boolean }
  | { readonly kind: 'labels'; readonly id: number; readonly level: LabelLevel }
  | { readonly kind: 'nameOf'; readonly pmid: number }
  | { readonly kind: 'lookup'; readonly names: readonly string[] }
  | { readonly kind: 'children'; readonly name: string; readonly withStatus: boolean }
  | { readonly kind: 'traverse'; readonly name: string };

/** What an agent sends pmcd. A client gets the same, with values still raw. */
export type Reply<Values = ValueSet<ValueList>> =
  | { readonly kind: 'credentials' }
  | { readonly kind: 'error'; readonly code: number }
  | { readonly kind: 'result'; readonly changes: number; readonly sets: readonly Values[] }
  | { readonly kind: 'descriptor'; readonly descriptor: Descriptor }
  | { readonly kind: 'instances'; readonly indom: number; readonly instances: readonly Instance[] }
  | { readonly kind: 'text'; readonly id: number; readonly text: string }
  | {
      readonly kind: 'labels';
      readonly id: number;
      readonly level: LabelLevel;
      readonly sets: readonly LabelSet[];
    }
  | { readonly kind: 'ids'; readonly pmids: readonly number[] }
  | { readonly kind: 'names'; readonly names: readonly string[]; readonly isSubtree?: readonly boolean[] };
