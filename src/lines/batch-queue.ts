import type { BatchKind } from './splitter.js';

/** What a `LineSplitter` passes on in one call. */
export interface Batch {
  readonly bytes: Buffer;
  readonly kind: BatchKind;
}

/** Copies of batches, kept until their lines have been counted. */
export class BatchQueue {
  readonly batches: Batch[] = [];
  size = 0;

  /** Returns the copy. */
  add(bytes: Buffer, kind: BatchKind): Buffer {
    const copy = Buffer.from(bytes);
    this.batches.push({ bytes: copy, kind });
    this.size += copy.length;
    return copy;
  }

  /** Removes up to this many bytes at the start. They must end where a line or a batch does. */
  take(size: number): Batch[] {
    let [left, whole] = [size, 0];
    for (let next; (next = this.batches[whole]) && next.bytes.length <= left; whole++)
      left -= next.bytes.length;
    const taken = this.batches.splice(0, whole);
    const [cut] = this.batches;
    if (cut && left > 0) {
      taken.push({ ...cut, bytes: cut.bytes.subarray(0, left) });
      this.batches[0] = { ...cut, bytes: cut.bytes.subarray(left) };
    }
    for (const { bytes } of taken) this.size -= bytes.length;
    return taken;
  }
}
