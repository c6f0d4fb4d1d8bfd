import { PM_ERR, PcpError } from '../model/errors.js';
import { warnOfUnknownOptions } from '../model/options.js';
import { addStamps, compareStamps, type Stamp } from '../model/stamp.js';
import { ByteWriter } from '../wire/byte-writer.js';
import { UnfitValueError, type ValueSet } from '../wire/encode-values.js';
import { Catalogue } from './catalogue.js';
import { DiscreteValues } from './discrete-values.js';
import { prepareBase } from './file-set.js';
import { RecordBuffer } from './record-buffer.js';
import { writeDataRecord } from './records.js';
import { EINVAL, asPcpError } from './refusal.js';
import { toValueSets } from './sample.js';
import { resolveSettings, type Settings } from './settings.js';
import { archiveStamp, showStamp, stampOf } from './time.js';
import type {
  Archive,
  ArchiveOptions,
  Description,
  InstanceDomain,
  Metric,
  MetricOptions,
  Sample,
  Time,
} from './types.js';

const ONE_MS: Stamp = { sec: 0, nsec: 1e6 };

const ARCHIVE_OPTIONS: readonly (keyof ArchiveOptions)[] = [
  'version',
  'host',
  'timezone',
  'labels',
  'mode',
  'volumeBytes',
];
const DESCRIPTION: readonly (keyof Description)[] = ['help', 'longHelp', 'labels'];
const METRIC_OPTIONS: readonly (keyof MetricOptions)[] = [
  'name',
  'type',
  'semantics',
  'units',
  'instances',
  'pmid',
  ...DESCRIPTION,
];

/** Starts an archive. Throws at once if `base` is taken or cannot be written; its files come with the first flush. */
export function createArchive(base: string, options: ArchiveOptions = {}): Archive {
  warnOfUnknownOptions('createArchive', options, ARCHIVE_OPTIONS);
  const settings = resolveSettings(base, options);
  const catalogue = new Catalogue(options.labels);
  try {
    prepareBase(settings.base);
  } catch (error) {
    throw asPcpError(error, base);
  }
  return new ArchiveWriter(settings, catalogue);
}

/**
 * PCP's `__pmLogWriteMark`: appends a mark stamped `lastStamp + increment`. Returns 0, or a code below 0 that
 * `pmErrStr` puts into words.
 */
export function pmLogWriteMark(archive: Archive, lastStamp: Time, increment: Stamp | null = null): number {
  try {
    const last = stampOf(lastStamp);
    archive.mark(increment ? addStamps(last, increment) : last);
    return 0;
  } catch (error) {
    if (error instanceof PcpError) return error.code;
    throw error;
  }
}

class ArchiveWriter implements Archive {
  readonly #record = new ByteWriter();
  readonly #buffer: RecordBuffer;
  readonly #discrete: DiscreteValues;
  #last: Stamp | undefined;
  /** The latest time that the caller gave. Only a mark that we stamped is later. */
  #lastGiven: Stamp | undefined;
  #afterMark = false;
  #closed = false;

  constructor(
    private readonly settings: Settings,
    private readonly catalogue: Catalogue,
  ) {
    this.#buffer = new RecordBuffer(settings);
    this.#discrete = new DiscreteValues(catalogue);
  }

  metric(options: MetricOptions): Metric {
    this.#checkOpen();
    warnOfUnknownOptions(`the metric ${options.name}`, options, METRIC_OPTIONS);
    return this.catalogue.metric(options);
  }

  instanceDomain(nameOrId: string | number, description: Description = {}): InstanceDomain {
    this.#checkOpen();
    warnOfUnknownOptions(`the instance domain ${nameOrId}`, description, DESCRIPTION);
    return this.catalogue.instanceDomain(nameOrId, description);
  }

  write(time: Time, sample: Sample): void {
    this.#checkOpen();
    const given = this.#notBefore(this.#lastGiven, time);
    const advance = this.#last ? compareStamps(given, this.#last) : 1;
    // `mark` stamps 1 ms ahead, and the next sample may come sooner than that. It then takes the mark's time.
    const stamp = this.#last && advance < 0 ? this.#last : given;
    const sets = toValueSets(this.catalogue, sample);
    const record = this.#encode(
      stamp,
      this.#afterMark ? [...sets, ...this.#discrete.missingFrom(sets)] : sets,
    );
    this.#buffer.makeRoom(record.length);
    if (this.catalogue.hasChanges) this.#buffer.addMeta(stamp, this.catalogue.takeChanges(advance > 0));
    this.#buffer.addData(stamp, record);
    if (this.catalogue.hasDiscrete) this.#discrete.remember(sets);
    this.#last = stamp;
    this.#lastGiven = given;
    this.#afterMark = false;
  }

  mark(time?: Time): void {
    this.#checkOpen();
    const at = time ?? (this.#last && !this.#afterMark ? addStamps(this.#last, ONE_MS) : undefined);
    if (at === undefined) return;
    if (this.catalogue.isEmpty) {
      throw new PcpError(PM_ERR.TOOSMALL, 'declare a metric first: PCP cannot open an archive that has none');
    }
    const stamp = this.#notBefore(this.#last, at);
    const record = this.#encode(stamp, []);
    // Flush first, so that if writing the mark fails, only the mark has to be undone.
    this.#buffer.flush();
    this.#buffer.makeRoom(record.length);
    this.#buffer.addMeta(stamp, this.catalogue.takeDescriptors());
    this.#buffer.addData(stamp, record);
    try {
      this.#buffer.flush();
    } finally {
      this.#buffer.dropData();
    }
    this.#last = stamp;
    if (at === time) this.#lastGiven = stamp;
    this.#afterMark = true;
  }

  flush(): void {
    this.#checkOpen();
    this.#buffer.flush();
  }

  close(): void {
    if (this.#closed) return;
    this.#closed = true;
    this.#buffer.close(this.#last);
  }

  [Symbol.dispose](): void {
    this.close();
  }

  #checkOpen(): void {
    if (this.#closed) throw new PcpError(PM_ERR.NOCONTEXT, `the archive ${this.settings.base} is closed`);
  }

  #notBefore(last: Stamp | undefined, time: Time): Stamp {
    const stamp = archiveStamp(time, this.settings.version);
    if (!last || compareStamps(stamp, last) >= 0) return stamp;
    throw new PcpError(EINVAL, `time cannot go backwards, from ${showStamp(last)} to ${showStamp(stamp)}`);
  }

  #encode(stamp: Stamp, sets: readonly ValueSet[]): Uint8Array {
    this.#record.length = 0;
    try {
      writeDataRecord(this.#record, this.settings.version, stamp, sets);
    } catch (error) {
      if (!(error instanceof UnfitValueError)) throw error;
      throw new PcpError(error.code, `${this.catalogue.find(error.pmid)?.name}: ${error.message}`);
    }
    return this.#record.written();
  }
}
