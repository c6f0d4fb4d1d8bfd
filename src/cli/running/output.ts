import { errnoOf } from '../../model/errors.js';
import { OWN_FAILURE, signalStatus, type Ending } from '../../client/ending.js';
import { notice, type Piece, type Renderer } from './render.js';

/** Our stdout and stderr, written in order and no faster than they are read. */
export class Output {
  #failure?: Error;

  constructor() {
    // Each write reports its own error.
    for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
  }

  /** Whether a write has failed, after which the rest is thrown away. */
  get broken(): boolean {
    return this.#failure !== undefined;
  }

  async write(pieces: Iterable<Piece>): Promise<void> {
    for (const piece of pieces) this.#failure ??= await writePiece(piece);
  }

  /** Shows the ending, and returns the status to exit with. */
  async finish(renderer: Renderer, ending: Ending): Promise<number> {
    await this.write(renderer.ending(ending));
    if (!this.#failure) return ending.status;
    // A reader that has seen enough, such as head, ends a local command in the same quiet way.
    if (errnoOf(this.#failure) === 'EPIPE') return signalStatus('SIGPIPE');
    await writePiece(notice(`cannot write the output (${this.#failure.message})`));
    return OWN_FAILURE;
  }
}

function writePiece({ stream, data }: Piece): Promise<Error | undefined> {
  return new Promise((resolve) => process[stream].write(data, (error) => resolve(error ?? undefined)));
}
