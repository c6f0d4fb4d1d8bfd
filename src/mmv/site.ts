import type { Slot } from './encode.js';

/** Where the values of one handle lie for now. */
export interface Place {
  readonly memory: ArrayBuffer;
  readonly position: number;
  /** The values stay at this place for as long as this word still holds `seen`. */
  readonly generation: Int32Array;
  readonly seen: number;
}

/** For each part of the metric in turn: one, or one for each bucket. */
export type Slots = readonly [Slot, ...Slot[]];

/** Finds the values of one handle. They move when its instance is removed and added again, or its file is replaced. */
export interface Site {
  readonly shared: boolean;
  readonly sentinel: boolean;
  /** Whether neither can happen. */
  readonly fixed: boolean;
  /** Undefined while its instance is removed. */
  find(): Place | undefined;
  findOrAdd(): Place;
  slotsAt(position: number): Slots;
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
    private readonly build: (memory: ArrayBuffer, slots: Slots) => Cells,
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
    const { memory, position } = place;
    if (memory !== this.place?.memory || position !== this.place.position)
      this.cells = this.build(memory, this.site.slotsAt(position));
    this.place = place;
    this.generation = place.generation;
    this.seen = place.seen;
    return this.cells!;
  }
}
