/** A line of a classic file, with its continuations joined and its comment gone. */
export interface LogicalLine {
  /** Where it starts. */
  readonly line: number;
  /** Outside quotes, one space stands for each run of blanks. */
  readonly text: string;
  readonly unclosed?: string;
  /** The file ends where a continuation should be. */
  readonly cutOff?: true;
}

const CLOSERS: Readonly<Record<string, string>> = { "'": "'", '"': '"', '`': '`', '$(': ')', '(': ')' };
const TOKENS = /\\[ \t]*$|[ \t]+|\$\(|[^ \t\\'"`$()#]+|./gsy;

/** The lines that say something. */
export function logicalLines(source: string): LogicalLine[] {
  const lines: LogicalLine[] = [];
  let current = new LineBuilder(1);
  const physical = source.replace(/\r?\n$/, '').split(/\r\n|\r|\n/);
  for (const [index, text] of physical.entries()) {
    const continues = current.add(text);
    if (continues && index + 1 < physical.length) continue;
    const line = current.finish();
    if (continues) lines.push({ ...line, cutOff: true });
    else if (line.text) lines.push(line);
    current = new LineBuilder(index + 2);
  }
  return lines;
}

/** Follows the shell's quoting just far enough to tell a comment from a `#` that belongs to the command. */
class LineBuilder {
  private text = '';
  private betweenWords = true;
  private readonly open: string[] = [];

  constructor(private readonly line: number) {}

  /** Returns whether the next line continues this one. */
  add(physical: string): boolean {
    let escaped = false;
    for (const { 0: token, index } of physical.matchAll(TOKENS)) {
      const inside = this.open.at(-1);
      if (escaped) {
        this.append(token);
        escaped = false;
      } else if (token[0] === '\\' && index + token.length === physical.length) {
        return true;
      } else if (!inside && /^[ \t]/.test(token)) {
        this.betweenWords = true;
      } else if (token === '#' && this.betweenWords) {
        break;
      } else {
        this.append(token);
        escaped = token === '\\' && inside !== "'";
        this.trackQuoting(token, inside);
      }
    }
    return false;
  }

  finish(): LogicalLine {
    return { line: this.line, text: this.text, unclosed: this.open.at(-1) };
  }

  private append(token: string): void {
    this.text += this.betweenWords && this.text ? ` ${token}` : token;
    this.betweenWords = false;
  }

  private trackQuoting(token: string, inside: string | undefined): void {
    if (inside && token === CLOSERS[inside]) this.open.pop();
    else if (opensWithin(inside).includes(token)) this.open.push(token);
  }
}

function opensWithin(inside: string | undefined): string[] {
  if (inside === "'" || inside === '`') return [];
  if (inside === '"') return ['`', '$('];
  return ["'", '"', '`', '$(', ...(inside ? ['('] : [])];
}
