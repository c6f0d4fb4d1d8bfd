import { printable } from '../model/text.js';
import { textFault } from './check.js';

/** PCP's tools tell instances apart by their first word; the rest only describes. */
const firstWord = (name: string): string => name.split(' ', 1)[0] ?? '';

/** A histogram's bucket, as an instance of its own. */
export function bucketName(instance: string | undefined, bucket: string): string {
  return instance === undefined ? bucket : `${firstWord(instance)}::${bucket}`;
}

/** The names of one instance domain, each with its position. */
export class InstanceNames {
  readonly positions = new Map<string, number>();
  private readonly byFirstWord = new Map<string, string>();

  /** Why a name cannot join these, if it cannot. */
  fault(name: string): string | undefined {
    const fault = textFault(name);
    if (fault) return fault;
    if (printable(name) !== name || /\p{Cs}/u.test(name)) return 'contains a control or broken character';
    if (firstWord(name) === '') return 'is empty, or starts with a space';
    const rival = this.byFirstWord.get(firstWord(name));
    return rival && `is the same as "${rival}" to PCP, which compares names up to the first space`;
  }

  add(name: string): void {
    this.positions.set(name, this.positions.size);
    this.byFirstWord.set(firstWord(name), name);
  }
}
