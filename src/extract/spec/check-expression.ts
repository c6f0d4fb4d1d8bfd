// Expressions are only parsed here, never run.
import { parseExpressionAt, tokenizer, tokTypes, type AnyNode, type Expression, type Options } from 'acorn';
import { full } from 'acorn-walk';
import { closestName } from '../../model/closest.js';
import { messageOf } from '../../model/errors.js';
import { OWN_NAMES, expressionRealm } from '../rows/expression.js';
import { checkPitfalls } from './check-pitfalls.js';
import { checkTimeFormat } from './check-time.js';
import {
  checkField,
  withNames,
  type KnownFields,
  type Path,
  type Problems,
  type SpecProblem,
} from './problems.js';
import type { RowKeys } from './spec.js';

const SYNTAX: Options = { ecmaVersion: 2024, sourceType: 'module', allowAwaitOutsideFunction: false };
const MAX_FIELDS = 200;
const WORDS: Readonly<Record<string, string>> = { and: '&&', or: '||', not: '!' };

/** Checks a level's `each`, `fields` and `if`, and gives the fields that its rows have. */
export function checkRows(
  keys: RowKeys,
  before: KnownFields,
): { problems: SpecProblem[]; fields: KnownFields } {
  const problems = [...checkExpression(['each'], keys.each, before)];
  let fields =
    keys.each === undefined
      ? before
      : { ...before, named: untyped(before), others: 'any' as const, hasElement: true };
  const computed = Object.entries(keys.fields ?? {});
  if (computed.length > MAX_FIELDS) {
    problems.push({
      path: ['fields'],
      message: `there are over ${MAX_FIELDS} fields`,
      hint: 'move some to the metrics that use them',
    });
    return { problems, fields: { ...fields, others: 'any' } };
  }
  for (const [name, source] of computed) {
    problems.push(...checkExpression(['fields', name], source, fields));
    if (name.startsWith('$')) {
      problems.push({
        path: ['fields', name],
        message: 'a field is named without the $',
        hint: `write ${name.slice(1)}`,
      });
    }
    fields = withNames(fields, [name], false);
  }
  return { problems: [...problems, ...checkExpression(['if'], keys.if, fields)], fields };
}

/** An element may hide any of them with a value of another type. */
function untyped({ named }: KnownFields): KnownFields['named'] {
  return new Map([...named.keys()].map((name) => [name, false]));
}

function* checkExpression(path: Path, source: string | undefined, fields: KnownFields): Problems {
  if (source === undefined) return;
  const nodes: AnyNode[] = [];
  try {
    full(parse(source), (node) => nodes.push(node));
  } catch (error) {
    const word = /\b(and|or|not)\s/.exec(source)?.[1];
    const hint = word
      ? `write ${WORDS[word]} for "${word}"`
      : 'write one JavaScript expression, in quotes if it holds ": ", " #" or a comma within braces';
    return yield { path, message: `bad expression: ${describe(error, source)}`, hint };
  }
  const declared = new Set(nodes.flatMap(namesDeclaredBy));
  const used = new Set(
    nodes.flatMap((node) => (node.type === 'Identifier' && !declared.has(node.name) ? node.name : [])),
  );
  for (const name of used) yield* checkName(path, name, fields);
  const isText = (node: AnyNode): boolean => {
    const name = node.type === 'Identifier' && declared.has(node.name) ? undefined : fieldNamedBy(node);
    return name !== undefined && (fields.named.get(name) ?? fields.others === 'text');
  };
  for (const node of nodes) {
    if (node.type === 'CallExpression') yield* checkCall(path, node, fields, declared);
    yield* checkPitfalls(path, node, isText, source);
    if (
      node.type === 'AssignmentExpression' &&
      node.left.type === 'Identifier' &&
      !declared.has(node.left.name)
    ) {
      yield {
        path,
        message: `an expression cannot assign to ${node.left.name}`,
        hint: 'to compare, write ==',
      };
    }
    if (node.type === 'ImportExpression' || node.type === 'MetaProperty' || ('async' in node && node.async)) {
      yield {
        path,
        message: 'an expression cannot import or wait for anything',
        hint: 'use only the record',
      };
    }
  }
}

function parse(source: string): Expression {
  const tree = parseExpressionAt(source, 0, { ...SYNTAX, preserveParens: true });
  const next = tokenizer(source.slice(tree.end), SYNTAX).getToken();
  if (next.type === tokTypes.eof) return tree;
  throw Object.assign(new SyntaxError('Unexpected token'), { pos: tree.end + next.start });
}

function describe(error: unknown, source: string): string {
  const cause = messageOf(error)
    .replace(/ \(\d+:\d+\)$/, '')
    .replace(/^./, (letter) => letter.toLowerCase());
  const rest = source.slice((error as { pos?: number }).pos ?? 0).trim();
  return rest ? `${cause} at "${rest.slice(0, 30)}"` : 'it ends too soon';
}

/** Scopes are not told apart: a name that is declared anywhere is taken to be declared everywhere. */
function namesDeclaredBy(node: AnyNode): string[] {
  const parts = node as { params?: AnyNode[]; param?: AnyNode | null; id?: AnyNode | null };
  const names = 'params' in node && node.type !== 'ArrowFunctionExpression' ? ['arguments'] : [];
  for (const pattern of [...(parts.params ?? []), parts.param, parts.id]) {
    if (pattern) names.push(...namesIn(pattern));
  }
  return names;
}

function namesIn(pattern: AnyNode | null): string[] {
  switch (pattern?.type) {
    case 'Identifier':
      return [pattern.name];
    case 'ArrayPattern':
      return pattern.elements.flatMap(namesIn);
    case 'ObjectPattern':
      return pattern.properties.flatMap((part) => namesIn(part.type === 'Property' ? part.value : part));
    case 'AssignmentPattern':
      return namesIn(pattern.left);
    case 'RestElement':
      return namesIn(pattern.argument);
    default:
      return [];
  }
}

function* checkName(path: Path, name: string, fields: KnownFields): Problems {
  if (/^\$./.test(name)) yield* checkField(path, name.slice(1), fields);
  else if (name === 'record' && !fields.hasJson) {
    yield {
      path,
      message: 'record is the parsed JSON, and there is none',
      hint: 'add format: json, or use line for the text',
    };
  } else if ((name === 'item' || name === 'key') && !fields.hasElement) {
    yield {
      path,
      message: `${name} has a meaning only after each`,
      hint: `for a field of that name, write $${name}`,
    };
  } else if (!OWN_NAMES.includes(name) && !expressionRealm().builtIns.has(name)) {
    const meant = fields.named.has(name) ? undefined : closestName(name, OWN_NAMES);
    const hint = meant ? `did you mean ${meant}?` : `write $${name} for a field, or "'${name}'" for the text`;
    yield { path, message: `the expression has an unknown name "${name}"`, hint };
  }
}

function textIn(node: AnyNode | null | undefined): string | undefined {
  return node?.type === 'Literal' && typeof node.value === 'string' ? node.value : undefined;
}

function fieldNamedBy(node: AnyNode): string | undefined {
  if (node.type === 'Identifier') return /^\$(.+)/.exec(node.name)?.[1];
  const isCall =
    node.type === 'CallExpression' && node.callee.type === 'Identifier' && node.callee.name === 'field';
  return isCall ? textIn(node.arguments[0]) : undefined;
}

function* checkCall(
  path: Path,
  call: Extract<AnyNode, { type: 'CallExpression' }>,
  fields: KnownFields,
  declared: ReadonlySet<string>,
): Problems {
  const { callee, arguments: given } = call;
  if (callee.type !== 'Identifier' || declared.has(callee.name)) return;
  const field = fieldNamedBy(call);
  if (field !== undefined) yield* checkField(path, field, fields);
  if (callee.name !== 'time') return;
  for (const format of (given[1]?.type === 'ArrayExpression' ? given[1].elements : [given[1]]).map(textIn)) {
    if (format !== undefined) yield* checkTimeFormat(path, format);
  }
}
