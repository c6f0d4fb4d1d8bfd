import { connectAgent, findCommand, type RemoteCommand } from '../../client/pipe-agent.js';
import type { Parameter } from '../../config/command.js';
import { describeAccepted } from '../../config/parameter.js';
import { printable } from '../../model/text.js';

/** What `run NAME --help` prints, by the agent's description of that command. */
export async function commandHelp(host: string | undefined, name: string): Promise<string> {
  const agent = await connectAgent(host);
  agent.client.close();
  const command = findCommand(agent, name);
  const forms = command.params.map((each) =>
    each.default === undefined ? `<${each.name}>` : `[${each.name}]`,
  );
  const paragraphs = [
    [['Usage: pcp-pipe run [options]', name, ...forms].join(' ')],
    command.help ? command.help.trimEnd().split('\n') : [],
    parameterLines(command),
    ['"pcp-pipe run --help" shows the options.'],
  ];
  return paragraphs
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.map(printable).join('\n'))
    .join('\n\n');
}

function parameterLines({ format, params }: RemoteCommand): string[] {
  if (params.length === 0) return ['It has no parameters.'];
  if (format === 'classic') return ['Its values go by position, and may hold only letters and digits.'];
  const width = Math.max(...params.map(({ name }) => name.length));
  const rows = params.flatMap((parameter) =>
    details(parameter).map((line, at) => `  ${(at === 0 ? parameter.name : '').padEnd(width)}  ${line}`),
  );
  return ['Parameters, by position or as name=VALUE:', ...rows];
}

function details(parameter: Parameter): string[] {
  const { help, default: fallback } = parameter;
  const accepted = describeAccepted(parameter) + (fallback === undefined ? '' : ` (default: ${fallback})`);
  return [...(help ? help.trimEnd().split('\n') : []), accepted];
}
