import { shellQuote } from '../os/shell-quote.js';
import type { Command, Following, Parameter, Usage } from './command.js';
import { confinementOf } from './confinement.js';
import { highestPosition } from './placeholders.js';

export function usageOf(command: Command): Usage {
  const { help, action, start, parameters } = command;
  if (action.kind !== 'classic') {
    return {
      help,
      format: 'yaml',
      start: action.kind === 'follow' ? 'follow' : start.kind,
      params: parameters,
      ...confinementOf(command),
    };
  }
  const params = Array.from({ length: highestPosition(action.text) }, (_, index): Parameter => ({
    name: String(index + 1),
    type: 'string',
    pattern: '[A-Za-z0-9]+',
  }));
  return { help, format: 'classic', start: start.kind, params };
}

/** What is followed, for a message. */
export function followedText({ journal, patterns }: Following): string {
  return journal ? 'the journal' : patterns.join(', ');
}

/** What `pipe.commands` shows to everyone, so never the environment. */
export function commandText({ action }: Command): string {
  if (action.kind === 'follow')
    return action.journal
      ? `journal ${JSON.stringify(action.journal)}`
      : `follow ${action.patterns.join(' ')}`;
  if (action.kind !== 'argv') return action.text;
  return action.argv.map((word) => (/^[^\s'"\\]+$/.test(word) ? word : shellQuote(word))).join(' ');
}
