import { Composer, CST, Lexer, Parser, type Document, type LineCounter } from 'yaml';

// The library spends up to a kilobyte on a token, so a file's length alone bounds its cost too loosely.
const MAX_TOKENS = 250_000;
const MAX_DEPTH = 64;
// A document costs as much as a hundred tokens.
const MAX_DOCUMENTS = 1000;

// The lexer's own markers are control characters.
const BLANK = /^[\s#\p{Cc}]|^$/u;

/** A file that is past a limit. Nothing more of it is read. */
export class TooLarge extends Error {
  constructor(
    message: string,
    readonly hint: string,
    readonly offset = 0,
  ) {
    super(message);
  }
}

/** The documents in a text, with every scalar as it was typed. Throws `TooLarge` as soon as a limit is passed. */
export function parseDocuments(text: string, lineCounter: LineCounter): Document.Parsed[] {
  const composer = new Composer({ schema: 'failsafe', uniqueKeys: false });
  const documents: Document.Parsed[] = [];
  // The library makes an Error for each mistake, and capturing their stacks would cost more than the parsing.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    for (const document of composer.compose(boundedParse(text, lineCounter))) {
      if (documents.push(document) <= MAX_DOCUMENTS) continue;
      throw new TooLarge(`there are over ${MAX_DOCUMENTS} documents`, 'use fewer ---', document.range[0]);
    }
    return documents;
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

function* boundedParse(text: string, lineCounter: LineCounter): ReturnType<Parser['parse']> {
  const parser = new Parser(lineCounter.addNewLine);
  lineCounter.addNewLine(0);
  let tokens = 0;
  for (const token of new Lexer().lex(text)) {
    if (!BLANK.test(token) && ++tokens > MAX_TOKENS) {
      const message = `there are over ${MAX_TOKENS} keys, values and punctuation marks`;
      throw new TooLarge(message, 'split it into several files', parser.offset);
    }
    yield* parser.next(token);
    const { stack } = parser;
    if (stack.length > MAX_DEPTH && stack.filter(CST.isCollection).length > MAX_DEPTH) {
      const message = `this is nested over ${MAX_DEPTH} deep`;
      throw new TooLarge(message, 'close each [ and { above it', parser.offset);
    }
  }
  yield* parser.end();
}
