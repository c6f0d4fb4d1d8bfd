// A worker reads and parses one user's sources for the agent. Orders come on stdin, and reports go to stdout.
// Nothing is loaded after `confine`, as the user may not be able to read it.
import { readPipe } from '../../os/read-pipe.js';
import { confine, type Ids } from './confine.js';
import { FollowTask } from './follow-task.js';
import { FrameDecoder } from './frames.js';
import { OutputTask } from './output-task.js';
import type { Order } from './protocol.js';
import { sendReport } from './reports.js';
import type { Task } from './task.js';

confine(JSON.parse(process.argv[2] ?? '') as Ids | null);

const tasks = new Map<number, Task>();

function obey(order: Order, bytes: Buffer): void {
  if (order.type === 'start') {
    const { work } = order.assignment;
    const task = work.kind === 'output' ? new OutputTask(order, work) : new FollowTask(order, work);
    tasks.set(order.task, task);
    task.start();
  } else {
    tasks.get(order.task)?.obey(order, bytes);
    if (order.type === 'stop') tasks.delete(order.task);
  }
}

const decoder = new FrameDecoder(Infinity);
readPipe(0, (chunk) => {
  for (const { message, bytes } of decoder.take(chunk)) obey(message as Order, bytes);
}).on('close', () => process.kill(process.pid, 'SIGKILL'));

sendReport({ type: 'alive' });
