import type { Instance } from '../model/metric.js';
import { ATTRIBUTE_KEYS, type Profile } from '../wire/messages.js';
import type { Client, Identity } from './metric.js';

export class Context implements Client {
  identity: Identity | undefined;
  profile: Profile | undefined;
  /** Whether it has asked this agent for anything. pmcd announces other agents' clients too. */
  active = false;
  /** An identity whose attributes have not all arrived. */
  pending: { -readonly [Key in keyof Identity]?: number } = {};

  /** The members that its profile asks for, in an array that cannot change under the request. */
  select<Member extends Instance>(indom: number, members: readonly Member[]): readonly Member[] {
    const filter = this.profile?.filters.get(indom);
    if (filter) return members.filter(({ id }) => filter.ids.has(id) === filter.only);
    if (this.profile?.excludeOthers) return [];
    return Object.isFrozen(members) ? members : members.slice();
  }
}

const IDENTITY_FIELDS = new Map<number, keyof Identity>([
  [ATTRIBUTE_KEYS.uid, 'uid'],
  [ATTRIBUTE_KEYS.gid, 'gid'],
  [ATTRIBUTE_KEYS.pid, 'pid'],
]);

/** pmcd's clients by context number. A number is reused at once, so nothing here outlives its client. */
export class Clients {
  readonly #contexts = new Map<number, Context>();

  constructor(private readonly onLeave: (client: Client) => void) {}

  get activeCount(): number {
    return [...this.#contexts.values()].filter(({ active }) => active).length;
  }

  get(number: number): Context {
    const context = this.#contexts.get(number) ?? new Context();
    this.#contexts.set(number, context);
    return context;
  }

  activate(number: number): Context {
    const context = this.get(number);
    context.active = true;
    return context;
  }

  end(number: number): void {
    const context = this.#contexts.get(number);
    this.#contexts.delete(number);
    if (context?.active) this.onLeave(context);
  }

  /**
   * A password login on the Unix socket brings two sets of attributes, the kernel's last. An identity is taken
   * only from one whole set. Names and containers are the client's own text, and are ignored.
   */
  setAttribute(number: number, key: number, text: string): void {
    const field = IDENTITY_FIELDS.get(key);
    if (!field || !/^\d{1,10}$/.test(text)) return;
    const context = this.get(number);
    if (field in context.pending) context.pending = {};
    context.pending[field] = Number(text);
    const { uid, gid, pid } = context.pending;
    if (uid === undefined || gid === undefined) return;
    context.pending = {};
    // Whatever was granted to one identity must not pass to another.
    if (context.active && (context.identity?.uid !== uid || context.identity.gid !== gid)) this.end(number);
    this.get(number).identity = { uid, gid, pid };
  }
}
