import type { ParserOptions } from 'prettier';
import { parsers } from 'prettier/plugins/markdown';

/** A node of a Markdown syntax tree (mdast). */
interface Node {
  readonly type: string;
  readonly value?: string;
  readonly url?: string;
  readonly depth?: number;
  readonly ordered?: boolean;
  readonly children?: readonly Node[];
}

export interface ManPage {
  readonly name: string;
  readonly summary: string;
  readonly source: string;
  readonly seeAlso: readonly string[];
}

const ESCAPES: Record<string, string> = {
  '\\': '\\e',
  '-': '\\-',
  "'": '\\(aq',
  '`': '\\(ga',
  '"': '\\(dq',
  '~': '\\(ti',
  '^': '\\(ha',
};

function escape(text: string): string {
  const unicode = (character: string): string =>
    `\\[u${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}]`;
  return text.replace(/[\\\-'`"~^]|[^\p{ASCII}]/gu, (character) => ESCAPES[character] ?? unicode(character));
}

/** A dot at the start of a line would make it a request. */
const asText = (roff: string): string => roff.replace(/^\./gm, '\\&.');

const inlines = (node: Node | undefined): string => node?.children?.map(inline).join('') ?? '';

function inline(node: Node): string {
  if (node.type === 'inlineCode') return `\\fB${escape(node.value ?? '')}\\fR`;
  if (node.type === 'strong') return `\\fB${inlines(node)}\\fR`;
  if (node.type === 'emphasis') return `\\fI${inlines(node)}\\fR`;
  if (node.type === 'link' && /^[\w-]+\.md/.test(node.url ?? '')) {
    return `${inlines(node)} (\\fIdocs/${escape(node.url?.replace(/#.*/, '') ?? '')}\\fR)`;
  }
  return node.children ? inlines(node) : escape(node.value ?? '').replace(/\n\s*/g, ' ');
}

/** Each row becomes a tagged paragraph, which reads better than a wide table in a narrow terminal. */
function table([header, ...rows]: readonly Node[]): string[] {
  const titles = header?.children?.slice(1).map(inlines) ?? [];
  return rows.flatMap(({ children: [tag, ...cells] = [] }) => {
    const texts = cells.map((cell, index) => {
      const text = inlines(cell);
      return text && titles.length > 1 ? `${titles[index]}: ${text}` : text;
    });
    return ['.TP', asText(inlines(tag)) || '\\&', texts.filter(Boolean).map(asText).join('\n.br\n')];
  });
}

function block(node: Node): string[] {
  const { type, children = [] } = node;
  if (type === 'heading' && node.depth === 1) return ['.SH DESCRIPTION'];
  if (type === 'heading' && node.depth === 2) return [`.SH ${escape(plainText(node).toUpperCase())}`];
  if (type === 'heading') return [`.SS ${escape(plainText(node))}`];
  if (type === 'paragraph') return ['.PP', asText(inlines(node))];
  if (type === 'code') return ['.PP', '.RS 4', '.EX', asText(escape(node.value ?? '')), '.EE', '.RE'];
  if (type === 'table') return table(children);
  if (type !== 'list') return children.flatMap(block);
  return children.flatMap((item, index) => [
    `.IP ${node.ordered ? `${index + 1}.` : '\\(bu'} 4`,
    ...block(item).filter((line, at) => at > 0 || line !== '.PP'),
  ]);
}

const plainText = (node: Node): string => node.value ?? node.children?.map(plainText).join('') ?? '';

/** A page of the docs as a manual page of section 1. */
export async function toRoff(markdown: string, { name, summary, source, seeAlso }: ManPage): Promise<string> {
  const tree = (await parsers.markdown.parse(markdown, {} as ParserOptions)) as Node;
  const lines = [
    `.TH ${escape(name.toUpperCase())} 1 "" "${escape(source)}" "Performance Co\\-Pilot"`,
    '.nh',
    '.ad l',
    '.SH NAME',
    `${escape(name)} \\- ${escape(summary)}`,
    ...block(tree),
    '.SH SEE ALSO',
    seeAlso.map((page) => `\\fB${escape(page)}\\fR(1)`).join(', '),
  ];
  return `${lines.filter(Boolean).join('\n')}\n`;
}
