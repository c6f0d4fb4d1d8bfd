// Expressions that are sound JavaScript, and do something other than what they seem to.
import type { AnyNode, BinaryExpression, CallExpression } from 'acorn';
import { warning, type Path, type Problems } from './problems.js';

interface Context {
  /** Whether the node is a field that is sure to be text. */
  readonly isText: (node: AnyNode) => boolean;
  readonly written: (node: AnyNode) => string;
}

type Pitfall = [fault: string, mended: string] | undefined;

const ORDER = /^[<>]=?$/;

const isLiteral = (node: AnyNode | null, type: 'number' | 'boolean'): boolean =>
  node?.type === 'Literal' && typeof node.value === type;

export function* checkPitfalls(
  path: Path,
  node: AnyNode,
  isText: Context['isText'],
  source: string,
): Problems {
  const context: Context = { isText, written: ({ start, end }) => source.slice(start, end) };
  let pitfall: Pitfall;
  if (node.type === 'BinaryExpression') pitfall = otherLanguage(node, context) ?? textAsNumber(node, context);
  else if (node.type === 'CallExpression') pitfall = textAmongNumbers(node, context);
  if (pitfall) yield warning(path, `${context.written(node)} ${pitfall[0]}`, `write ${pitfall[1]}`);
}

/** What Python or awk would read as meant. */
function otherLanguage({ left, operator, right }: BinaryExpression, { isText, written }: Context): Pitfall {
  if (operator === 'in' && right.type === 'ArrayExpression') {
    const isNumbers = right.elements.some((element) => isLiteral(element, 'number'));
    const wanted = isNumbers ? `number(${written(left)})` : written(left);
    return ['looks among the positions of the list, not its values', `${written(right)}.includes(${wanted})`];
  }
  if (ORDER.test(operator) && left.type === 'BinaryExpression' && ORDER.test(left.operator)) {
    const mended = `${written(left)} && ${written(left.right)} ${operator} ${written(right)}`;
    return ["compares the first comparison's true or false", mended];
  }
  if (/^[=!]==?$/.test(operator) && isText(left) && isLiteral(right, 'boolean')) {
    return [
      'compares text with true or false, which those words never equal',
      `number(${written(left)}) ${operator.slice(0, 2)} ${written(right)}`,
    ];
  }
  return undefined;
}

/** JavaScript turns text into a number for most operators, but not for these. */
function textAsNumber({ left, operator, right }: BinaryExpression, { isText, written }: Context): Pitfall {
  const sides = [left, right];
  const texts = sides.filter(isText).length;
  const withNumber = texts === 1 && sides.some((side) => isLiteral(side, 'number'));
  const mended = sides
    .map((side) => (isText(side) ? `number(${written(side)})` : written(side)))
    .join(` ${operator} `);
  if (operator === '+' && (texts === 2 || withNumber)) {
    return ['joins text, and does not add', `${mended}; to join them, use a \`template string\``];
  }
  if (ORDER.test(operator) && texts === 2) return ['compares text, in which 10 comes before 9', mended];
  if (/^[=!]==$/.test(operator) && withNumber)
    return ['compares text with a number, which it never equals', mended];
  return undefined;
}

function textAmongNumbers(
  { callee, arguments: [wanted] }: CallExpression,
  { isText, written }: Context,
): Pitfall {
  if (callee.type !== 'MemberExpression' || written(callee.property) !== 'includes') return undefined;
  const { object: list } = callee;
  const hasNumbers =
    list.type === 'ArrayExpression' && list.elements.some((element) => isLiteral(element, 'number'));
  if (!hasNumbers || !wanted || !isText(wanted)) return undefined;
  return [
    'looks for text among numbers, which it never equals',
    `${written(callee)}(number(${written(wanted)}))`,
  ];
}
