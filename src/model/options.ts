import { closestName } from './closest.js';

// A call in a loop must not flood the program's log.
const warned = new Set<string>();

/**
 * Warns, once, of each option that a library would ignore. It does not throw, because a program that passes one works.
 * `where` names the call or declaration, as in `openMmv("shop")`.
 */
export function warnOfUnknownOptions(where: string, options: object, known: readonly string[]): void {
  for (const name of Object.keys(options)) {
    if (known.includes(name)) continue;
    const closest = closestName(name, known);
    const hint = closest ? `did you mean "${closest}"?` : `the options are ${known.join(', ')}`;
    const message = `${where} ignores the unknown option ${JSON.stringify(name)}; ${hint}`;
    if (warned.has(message)) continue;
    warned.add(message);
    process.emitWarning(message, { code: 'PCP_UNKNOWN_OPTION' });
  }
}
