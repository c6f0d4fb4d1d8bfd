import { compileFunction, createContext, runInContext, type Context } from 'node:vm';
import { HELPER_NAMES, cached, helpersFor } from './helpers.js';
import type { Row } from './row.js';
import type { Element } from './scope.js';

/** What an expression can name besides `$fields` and the language's built-ins. */
export const OWN_NAMES = ['field', 'line', 'record', 'file', 'now', 'item', 'key', ...HELPER_NAMES];

// These also find words in strings and comments. Looking up a name too many does no harm, and saves loading a parser.
export const FIELD_NAME = /(?<![\p{ID_Continue}$])\$[\p{ID_Continue}$]+/gu;
const QUOTED_FIELD = /\bfield\(\s*(['"])([^'"\\]+)\1/g;
const WORD = /\b(?!eval\b|undefined\b)[A-Za-z]\w*/g;

/** Most expressions call `split`. V8's own calls into its runtime each time, which costs five times as much. */
const QUICK_SPLIT = `{
  const { split } = String.prototype;
  String.prototype.split = function (mark, limit) {
    'use strict';
    if (typeof this !== 'string' || typeof mark !== 'string' || mark === '' || limit !== undefined) return split.call(this, mark, limit);
    let end = this.indexOf(mark);
    if (end < 0) return [this];
    const parts = [this.slice(0, end), ''];
    for (let count = 1; end >= 0; count++) {
      const at = end + mark.length;
      end = this.indexOf(mark, at);
      parts[count] = end < 0 ? this.slice(at) : this.slice(at, end);
    }
    return parts;
  };
}`;

/** Nothing that runs later, outside the deadline, and nothing that prints. */
const SET_UP = `
  for (const name of ['console', 'Promise', 'WebAssembly', 'Atomics', 'FinalizationRegistry']) delete globalThis[name];
  Error.stackTraceLimit = 0;
  ${QUICK_SPLIT}
  Object.getOwnPropertyNames(globalThis)`;

let realm: { readonly context: Context; readonly builtIns: ReadonlySet<string> } | undefined;

/** Expressions get a global object apart from ours. It is made on first use, as most rules have none. */
export function expressionRealm(): NonNullable<typeof realm> {
  if (realm) return realm;
  const context = createContext(Object.create(null) as object, { microtaskMode: 'afterEvaluate' });
  return (realm = { context, builtIns: new Set(runInContext(SET_UP, context) as string[]) });
}

/** What an expression sees of a row. */
interface Names {
  readonly field: (name: string) => { readonly value: () => unknown };
  readonly element?: Element;
}

/** Compiles the expressions of one reader. */
export class Expressions {
  readonly #helpers: ReturnType<typeof helpersFor>;

  constructor(
    readonly row: Row,
    timezone: string | undefined,
  ) {
    this.#helpers = helpersFor({ timezone, near: () => row.now * 1000 });
  }

  /** One that throws gives undefined, and the error is noted under `where`. */
  compile(source: string, scope: Names, where: string): () => unknown {
    const evaluate = this.compileThrowing(source, scope);
    return () => {
      try {
        return evaluate();
      } catch (error) {
        return this.fail(where, String((error as Error | null)?.message ?? 'it threw what is no Error'));
      }
    };
  }

  compileThrowing(source: string, scope: Names): () => unknown {
    const { context, builtIns } = expressionRealm();
    const names = [...new Set(source.match(FIELD_NAME))];
    const fieldNamed = cached(scope.field);
    for (const [, , name = ''] of source.matchAll(QUOTED_FIELD)) fieldNamed(name);
    const given = {
      ...this.#helpers,
      field: (name: unknown) => fieldNamed(String(name)).value(),
      ...Object.fromEntries(names.map((name) => [`_${name}`, scope.field(name.slice(1)).value])),
      _row: this.row,
      _element: scope.element ?? {},
    };
    // A context's globals are slow to reach, so they are looked up once.
    const used = [...new Set(source.match(WORD))].filter((word) => builtIns.has(word));
    const body = `'use strict';
      const { ${used.join()} } = this;
      return () => {
        const { text: line, document: record, origin: { file }, now } = _row, { item, key } = _element;
        ${names.map((name) => `const ${name} = _${name}();`).join(' ')}
        return (${source}\n);
      };`;
    const make = compileFunction(body, Object.keys(given), { parsingContext: context });
    return make.apply(runInContext('globalThis', context), Object.values(given)) as () => unknown;
  }

  fail(where: string, message: string): undefined {
    return void this.row.slice.warn(where, message, 'error');
  }
}
