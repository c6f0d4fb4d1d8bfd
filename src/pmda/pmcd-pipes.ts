import { fstatSync, writeSync } from 'node:fs';
import { Socket, type OnReadOpts, type SocketConstructorOpts } from 'node:net';
import { PduFramer, type Pdu } from '../wire/frame.js';

const [STDIN, STDOUT] = [0, 1];
const MAX_REQUEST_BYTES = 16 * 2 ** 20;

/** Blocking is safe here: pmcd does nothing but read until it has the whole reply. */
export function send(bytes: Buffer): void {
  for (let sent = 0; sent < bytes.length;) sent += writeSync(STDOUT, bytes, sent);
}

/** Hands over pmcd's PDUs one at a time until it closes the pipe. Rejects if their framing is broken. */
export function receivePdus(handle: (pdu: Pdu) => Promise<void>): Promise<void> {
  const input = fstatSync(STDIN);
  if (!input.isFIFO() && !input.isSocket())
    throw new Error('stdin is not a pipe: an agent is started by pmcd');
  const framer = new PduFramer(MAX_REQUEST_BYTES);
  const handleAll = async (): Promise<void> => {
    for (let pdu = framer.next(); pdu; pdu = framer.next()) await handle(pdu);
  };
  return new Promise((resolve, reject) => {
    let handled = Promise.resolve();
    // A reused buffer spares each request the stream machinery, which costs more than answering it.
    const buffer = Buffer.allocUnsafeSlow(64 * 1024);
    const callback = (count: number): boolean => {
      framer.push(Buffer.from(buffer.subarray(0, count)));
      handled = handled.then(handleAll);
      handled.catch(reject);
      return true;
    };
    const options: SocketConstructorOpts & { onread: OnReadOpts } = {
      fd: STDIN,
      writable: false,
      onread: { buffer, callback },
    };
    new Socket(options)
      .on('end', () => resolve(handled))
      .on('error', reject)
      .resume();
  });
}
