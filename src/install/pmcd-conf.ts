/** One agent's line of pmcd.conf. */
export interface AgentEntry {
  readonly name: string;
  readonly domain: number;
  /** The program and its arguments. Empty unless pmcd talks to the agent over a pipe. */
  readonly command: readonly string[];
}

/** A line, with its continuations and its newline. A `#` begins a comment unless it is quoted or escaped. */
const LINE = /(?=[^])((?:\\\r?\n|\\#|(?<!\S)"[^"\n]*"|[^\n#])*)(?:#[^\n]*)?\n?/g;
const WORD = /"([^"]*)"|\S+/g;

function split(conf: string): { agents: string[]; access: string } {
  const at = /^[ \t]*\[[ \t]*access[ \t]*\]/im.exec(conf)?.index ?? conf.length;
  return { agents: conf.slice(0, at).match(LINE) ?? [], access: conf.slice(at) };
}

function parseEntry(line: string): AgentEntry | undefined {
  const text = line.replace(LINE, '$1').replace(/\\(\r?\n|$)/g, ' ');
  const words = [...text.matchAll(WORD)].map(([word, quoted]) => (quoted ?? word).replaceAll('\\#', '#'));
  const [name, domain, transport, , ...rest] = words;
  if (!name || !/^\d+$/.test(domain ?? '')) return undefined;
  const command = rest[0]?.toLowerCase() === 'notready' ? rest.slice(1) : rest;
  return { name, domain: Number(domain), command: transport?.toLowerCase() === 'pipe' ? command : [] };
}

export function agentEntries(conf: string): AgentEntry[] {
  return split(conf).agents.flatMap((line) => parseEntry(line) ?? []);
}

export function withoutAgent(conf: string, name: string): string {
  const { agents, access } = split(conf);
  return agents.filter((line) => parseEntry(line)?.name !== name).join('') + access;
}

/** Puts the entry in place of its namesake, or after the last agent. Every other line stays as it is. */
export function withAgent(conf: string, { name, domain, command }: AgentEntry): string {
  const { agents, access } = split(conf);
  // The last line may lack its newline, or be continued into nothing.
  const ended = (last: string): string => last.replace(/([^\n])$/, '$1\n').replace(/\\\r?\n$/, '$&\n');
  const lines = [...agents.slice(0, -1), ...agents.slice(-1).map(ended)];
  const line = `${name}\t${domain}\tpipe\tbinary\t\t${command.join(' ').replaceAll('#', '\\#')}\n`;
  const own = lines.findIndex((other) => parseEntry(other)?.name === name);
  if (own >= 0) lines[own] = line;
  else lines.splice(lines.findLastIndex(parseEntry) + 1, 0, line);
  return lines.join('') + access;
}
