import type { Slot } from './encode.js';

/** Where the values of one handle lie for now. */
export interface Place {
  readonly memory: ArrayBuffer;
  /** For each part in turn: one, or one for each bucket. */
  readonly slots: readonly [Slot, ...Slot[]];
  /** The place is good for as long as this word holds `seen`. */
  readonly generation: Int32Array;
  readonly seen: number;
}

/** Finds the values of one handle. They move when its instance is removed and added again, or its file is replaced. */
export interface Site {
  readonly shared: boolean;
  readonly sentinel: boolean;
  /** Whether neither can happen. */
  readonly fixed: boolean;
  /** Undefined while its instance is removed. */
  find(): Place | undefined;
  findOrAdd(): Place;
}

const NEVER_SEEN = Int32Array.of(1);

/** A handle's cells, built again whenever they have moved. While they have not, asking costs one comparison. */
export class Tracked<Cells> {
  private generation: Int32Array = NEVER_SEEN;
  private seen = 0;
  private place: Place | undefined;
  private cells: Cells | undefined;

  constructor(
    private readonly site: Site,
    private readonly build: (place: Place) => Cells,
  ) {}

  /** For an update, which brings a removed instance back. */
  get(): Cells {
    return this.generation[0] === this.seen ? this.cells! : this.moveTo(this.site.findOrAdd());
  }

  /** For a read, which does not. */
  ifPresent(): Cells | undefined {
    if (this.generation[0] === this.seen) return this.cells;
    const place = this.site.find();
    return place && this.moveTo(place);
  }

  private moveTo(place: Place): Cells {
    const hasMoved = place.slots[0] !== this.place?.slots[0] || place.memory !== this.place.memory;
    if (hasMoved) this.cells = this.build(place);
    this.place = place;
    this.generation = place.generation;
    this.seen = place.seen;
    return this.cells!;
  }
}
