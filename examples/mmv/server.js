// An HTTP server that publishes its own metrics. Run it, then try: pminfo -f mmv.webapp
import { createServer } from 'node:http';
import { setTimeout as delay } from 'node:timers/promises';
import { counter, gauge, histogram, openMmv, text, timer } from 'pcp-pipe/mmv';

const pages = new Map([
  ['/', async () => 'hello\n'],
  ['/slow', () => delay(200, 'sorry to keep you\n')],
]);

const webapp = openMmv('webapp', {
  cluster: 322,
  process: true,
  labels: { service: 'webapp' },
  metrics: {
    requests: counter({ item: 1, help: 'Requests, by page', instances: [...pages.keys(), 'unknown'] }),
    responses: counter({ item: 2, help: 'Responses', by: ['method', 'status'] }),
    sent: counter({ item: 3, help: 'Bytes of content sent', units: 'byte' }),
    active: gauge({ item: 4, help: 'Requests in progress', type: 'u32', units: 'count' }),
    rendering: timer({ item: 5, help: 'Time spent making pages' }),
    version: text({ item: 6, help: 'Version of Node.js', semantics: 'discrete' }),
    latency: histogram({ item: 10, help: 'Time to respond', units: 'sec', buckets: [0.01, 0.1, 1] }),
  },
});
const { requests, responses, sent, active, rendering, version, latency } = webapp.metrics;
version.set(process.version);

const server = createServer(async (request, response) => {
  const began = performance.now();
  active.add(1);
  response.once('close', () => {
    active.add(-1);
    responses.labels({ method: request.method, status: response.statusCode }).add();
    latency.observe((performance.now() - began) / 1000);
  });

  const page = pages.get(request.url);
  requests.instance(page ? request.url : 'unknown').add();
  const content = page ? await rendering.time(page) : 'not found\n';
  sent.add(Buffer.byteLength(content));
  response.writeHead(page ? 200 : 404).end(content);
});

server.listen(Number(process.argv[2] ?? 8080), '127.0.0.1', () => {
  console.log(`http://127.0.0.1:${server.address().port}`);
});
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => server.close(() => webapp.close()));
