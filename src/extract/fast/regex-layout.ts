/**
 * The layout of the lines that a regex matches by its first choices. A regex tries its choices in a fixed order:
 * the first branch, and the longest run after which the next literal stands. If those first choices reach the end,
 * they are its match. A line that needs any other choice does not fit, and neither does one that is not plain ASCII.
 */
import { toNative } from '../fields/dialects.js';
import { groupNames } from '../fields/pattern.js';
import { markEnd, markStart, type Layout } from './layout.js';
import { advance, at, distance, expect, find, giveUpIf, giveUpUnless, isAt } from './moves.js';
import { standsAt, start, noneOf, oneOf } from './moves.js';
import { int, repeatWhile, when, type Code } from '../../wasm/code.js';

const ONE_CHARACTER = String.raw`\\[dswDSWt\W]|\\x[\da-fA-F]{2}|\\[pP]\{[^}]+\}|\[(?:\\.|[^\]\\])*\]|[^\\^$|()[{}\]*+?]`;
const TOKEN = new RegExp(
  String.raw`(${ONE_CHARACTER})(?:([*+?]|\{\d{1,4}(?:,\d{0,4})?\})(\?)?)?|\((?:\?:|\?<[^=!][^>]*>)?|\)\??|[|^$]`,
  'gsy',
);
const MOST_RUNS = 128;
const PLAIN = ['\t', ...Array.from({ length: 95 }, (_, index) => String.fromCharCode(0x20 + index))];

/** Some characters of one class. */
interface Run {
  readonly members: string;
  readonly least: number;
  readonly most: number;
  readonly isLazy: boolean;
}

/** A `choice` stands where the regex could also go another way, so what follows need not be in the line. */
type Step = Run | { readonly opens: string } | { readonly closes: string } | '^' | '$' | 'choice';

const isRun = (step: Step | undefined): step is Run => typeof step === 'object' && 'members' in step;
const isLiteral = (step: Step | undefined): step is Run & { readonly most: 1 } =>
  isRun(step) && step.members.length === 1 && step.least === 1 && step.most === 1;
const isMark = (step: Step): boolean => typeof step === 'object' && !isRun(step);
const anything = (isLazy: boolean): Run => ({ members: PLAIN.join(''), least: 0, most: Infinity, isLazy });

/**
 * Its named groups are the values from `firstValue` on. Undefined if the regex has more than classes, counts, anchors,
 * branches and groups that do not repeat.
 */
export function regexLayout(written: string, firstValue = 0): Layout | undefined {
  const own = firstChoices(written);
  if (!own || own.filter((step) => isRun(step) && !isLiteral(step)).length > MOST_RUNS) return undefined;
  const names = groupNames(written);
  const valueOf = (name: string): number => firstValue + names.indexOf(name);
  const isAnchored = own.find((step) => !isMark(step) && step !== 'choice') === '^';
  const steps = [...(isAnchored ? [] : [anything(true)]), ...own, anything(false)];
  const code = steps.map((_, index) => codeOf(steps, index, valueOf));
  if (!code.every((part) => part !== undefined)) return undefined;
  const opened = new Set(steps.map((step) => typeof step === 'object' && 'opens' in step && step.opens));
  return { code, placeOf: (field) => (opened.has(field) ? valueOf(field) : -1) };
}

/** Some texts that every match has, the longest first. */
export function requiredLiterals(written: string): string[] {
  const steps = [...(firstChoices(written) ?? []), 'choice' as const].filter((step) => !isMark(step));
  return steps
    .slice(0, steps.indexOf('choice'))
    .flatMap((step, index) =>
      isLiteral(step) && !isLiteral(steps[index - 1]) ? literalFrom(steps, index, false) : [],
    )
    .sort((a, b) => b.length - a.length);
}

/** The layout of the plain lines that do not have this text. */
export function lacking(literal: string): Layout {
  const code = [searchFor(literal, literal.charAt(0), PLAIN.join('')), giveUpIf(standsAt(literal))];
  return { code, placeOf: () => -1 };
}

function firstChoices(written: string): Step[] | undefined {
  const { source, flags } = toNative(written);
  const tokens = [...source.matchAll(TOKEN)];
  if (tokens.map(([text]) => text).join('') !== source) return undefined;
  let [next, mayRepeatNothing] = [0, false];

  const readBranches = (): Step[] => {
    const branches: Step[][] = [[]];
    for (let token; (token = tokens[next]) && !token[0].startsWith(')');) {
      const [text, character, count, lazy] = token;
      next++;
      if (text === '|') branches.push([]);
      else if (character) branches.at(-1)?.push(runOf(new RegExp(character, flags), count, !!lazy));
      else branches.at(-1)?.push(...(text === '^' || text === '$' ? ([text] as const) : readGroup(text)));
    }
    return [...(branches.length > 1 ? (['choice'] as const) : []), ...(branches[0] as Step[])];
  };
  const readGroup = (opening: string): Step[] => {
    const group = /<(.*)>/.exec(opening)?.[1];
    const inner = readBranches();
    const steps = group === undefined ? inner : [{ opens: group }, ...inner, { closes: group }];
    if (tokens[next++]?.[0] !== ')?') return steps;
    // JavaScript passes over an optional group that would match no text.
    mayRepeatNothing ||= !inner.some((step) => isRun(step) && step.least > 0);
    return ['choice', ...steps];
  };
  const steps = readBranches();
  return mayRepeatNothing ? undefined : steps;
}

function runOf(character: RegExp, count = '{1}', isLazy: boolean): Run {
  const range = { '*': '{0,}', '+': '{1,}', '?': '{0,1}' }[count] ?? count;
  const [least = '', most = least] = range.slice(1, -1).split(',');
  const members = PLAIN.filter((char) => character.test(char)).join('');
  return { members, least: Number(least), most: Number(most || Infinity), isLazy };
}

/** The literal that starts at a step, through the marks of groups or not. */
function literalFrom(steps: readonly Step[], index: number, throughMarks: boolean): string {
  let literal = '';
  for (let step; (step = steps[index++]) && (isLiteral(step) || (throughMarks && isMark(step)));) {
    if (isLiteral(step)) literal += step.members;
  }
  return literal;
}

function codeOf(steps: readonly Step[], index: number, valueOf: (name: string) => number): Code | undefined {
  const step = steps[index] as Step;
  if (step === 'choice') return [];
  if (step === '^') return steps.slice(0, index).some(isRun) ? undefined : [];
  if (step === '$') return giveUpUnless(isAt(oneOf('\r\n')));
  if (!isRun(step)) return 'opens' in step ? markStart(valueOf(step.opens)) : markEnd(valueOf(step.closes));
  if (isLiteral(step)) return isLiteral(steps[index - 1]) ? [] : expect(literalFrom(steps, index, false));

  const literal = literalFrom(steps, index + 1, true);
  const next = steps.slice(index + 1).find((later) => !isMark(later));
  const move = step.isLazy ? shortestRun(step, literal, next) : longestRun(step, literal);
  return move && [start.set(at.value), move, giveUpIf(int.isBelow(distance, int.of(step.least)))];
}

function longestRun({ members, most }: Run, literal: string): Code {
  const limit = at.set(int.add(start.value, int.of(most)));
  const giveBack = repeatWhile(
    int.and(int.isBelow(start.value, at.value), int.not(standsAt(literal))),
    advance(-1),
  );
  return [
    members === '' ? [] : find(noneOf(members)),
    most === Infinity ? [] : when(int.isBelow(int.of(most), distance), limit),
    literal !== '' && members.includes(literal.charAt(0)) ? giveBack : [],
  ];
}

/** It ends where the next step can begin. */
function shortestRun({ members, most }: Run, literal: string, next: Step | undefined): Code | undefined {
  if (most !== Infinity || !isRun(next) || next.least === 0) return undefined;
  if ([...members].every((char) => next.members.includes(char))) return undefined;
  return searchFor(literal, next.members, members);
}

/** Moves through `members` to where the literal stands, at one of `firsts`. */
function searchFor(literal: string, firsts: string, members: string): Code {
  const toNext = find(`${noneOf(members)}|${oneOf(firsts)}`);
  return repeatWhile([toNext, int.and(isAt(oneOf(members)), int.not(standsAt(literal)))], advance(1));
}
