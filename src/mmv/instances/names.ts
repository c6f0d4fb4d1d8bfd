import { printable } from '../../model/text.js';
import { textFault } from '../check.js';

/** PCP's tools tell instances apart by their first word; the rest only describes. */
function firstWord(name: string): string {
  const end = name.indexOf(' ');
  return end < 0 ? name : name.slice(0, end);
}

/** A histogram's bucket, as an instance of its own. */
export function bucketName(instance: string | undefined, bucket: string): string {
  return instance === undefined ? bucket : `${firstWord(instance)}::${bucket}`;
}

/** The names of one instance domain, each with its index in the domain's list. */
export class InstanceNames {
  private readonly indexes = new Map<string, number>();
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

  get size(): number {
    return this.indexes.size;
  }

  has(name: string): boolean {
    return this.indexes.has(name);
  }

  indexOf(name: string): number | undefined {
    return this.indexes.get(name);
  }

  /** Also gives a name that is here another index. */
  add(name: string, index: number): void {
    this.indexes.set(name, index);
    this.byFirstWord.set(firstWord(name), name);
  }

  delete(name: string): void {
    this.indexes.delete(name);
    this.byFirstWord.delete(firstWord(name));
  }
}
