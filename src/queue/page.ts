/** Whole event records in wire format, ready to be copied into a reply. */
export class Page {
  readonly bytes: Buffer;
  readonly view: DataView;
  length = 0;
  records = 0;
  lastRecordAt = 0;
  /** Whether a line in it may hold a NUL, which must be escaped on the way out. */
  hasNuls = false;
  next: Page | undefined;

  constructor(capacity: number) {
    this.bytes = Buffer.allocUnsafeSlow(capacity);
    this.view = new DataView(this.bytes.buffer);
  }

  get room(): number {
    return this.bytes.length - this.length;
  }
}

/** Pages are reused, so a busy queue makes no garbage. */
export class PagePool {
  readonly #spare: Page[] = [];

  constructor(
    readonly pageBytes: number,
    private readonly maxSpare: number,
  ) {}

  /** An empty page. A record too long for an ordinary one gets a page of its own. */
  take(recordBytes: number): Page {
    return recordBytes > this.pageBytes
      ? new Page(recordBytes)
      : (this.#spare.pop() ?? new Page(this.pageBytes));
  }

  give(page: Page): void {
    page.length = page.records = 0;
    page.hasNuls = false;
    page.next = undefined;
    if (page.bytes.length === this.pageBytes && this.#spare.length < this.maxSpare) this.#spare.push(page);
  }
}
