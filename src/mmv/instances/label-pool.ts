import { NO_INSTANCE } from '../../model/ids.js';
import type { Labels } from '../../model/labels.js';
import type { MappedFile } from '../file.js';
import { LABEL_JSON_BYTES } from '../format.js';
import { canStore, labelJson } from '../labels.js';

/** The words of a label's entry. */
const SERIAL = 1;
const INSTANCE_ID = 2;
const JSON_TEXT = 3;

export interface LabelledInstance {
  readonly serial: number;
  readonly id: number;
  readonly labels: Labels;
}

/** The file's spare label entries, which added instances take for as long as there are enough. */
export class LabelPool {
  private readonly bytes: Buffer;
  private readonly words: Int32Array;
  /** The first word of each. */
  private readonly entries: readonly number[];

  constructor({ memory, spareLabels }: MappedFile) {
    this.bytes = Buffer.from(memory);
    this.words = new Int32Array(memory);
    this.entries = spareLabels.map((at) => at / 4);
  }

  /** Labels all of them or none, as a histogram with only some of its `le` labels would give wrong quantiles. */
  give(instances: readonly LabelledInstance[]): void {
    const wanted = instances.flatMap(({ serial, id, labels }) =>
      Object.entries(labels).map(([name, value]) => ({ serial, id, name, value })),
    );
    const free = this.entries.filter((entry) => this.words[entry + INSTANCE_ID] === NO_INSTANCE);
    if (wanted.length > free.length || !instances.every(({ labels }) => canStore(labels))) return;
    wanted.forEach(({ serial, id, name, value }, index) => {
      const entry = free[index]!;
      const jsonAt = (entry + JSON_TEXT) * 4;
      this.bytes.fill(0, jsonAt, jsonAt + LABEL_JSON_BYTES).write(labelJson(name, value), jsonAt);
      this.words[entry + SERIAL] = serial;
      // Last, as the agent may be reading.
      Atomics.store(this.words, entry + INSTANCE_ID, id);
    });
  }

  takeBack(serial: number, ids: readonly number[]): void {
    for (const entry of this.entries) {
      if (this.words[entry + SERIAL] === serial && ids.includes(this.words[entry + INSTANCE_ID]!))
        this.words[entry + INSTANCE_ID] = NO_INSTANCE;
    }
  }
}
