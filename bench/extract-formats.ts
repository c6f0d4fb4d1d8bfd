// The same requests in each format, with the rules that we and mtail need for it.
import { appendFileSync, writeFileSync } from 'node:fs';

type Request = Record<'client' | 'method' | 'path' | 'seconds' | 'id', string> &
  Record<'index' | 'status' | 'size', number> & { retried: boolean };

export interface Format {
  /** For choosing it on the command line. */
  readonly key: string;
  readonly name: string;
  readonly write: (request: Request) => string;
  readonly header?: string;
  /** mtail has only regexes. Without `parser`, we use the same one. */
  readonly regex: string;
  readonly parser?: object;
  /** The field that holds the status, if it is not `status`. */
  readonly status?: string;
  /** Other labels than method and status, each with mtail's expression for it. */
  readonly labels?: Readonly<Record<string, string>>;
  /** How many times less CPU than mtail. */
  readonly target: number;
  /** Whether the agent's row includes its start. */
  readonly withStart?: boolean;
}

export const BUCKETS = [0.01, 0.1, 1];
const LINES_PER_WRITE = 10_000;
const REFERRER = 'https://shop.example.com/catalogue/search';
const AGENT = 'Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0';
const [METHOD, STATUS, SIZE, SECONDS] = [
  '(?<method>[A-Z]+)',
  String.raw`(?<status>\d{3})`,
  String.raw`(?<size>\d+)`,
  String.raw`(?<seconds>\d+\.\d+)`,
];
const template =
  '$client - $user [$time] "$method $path $protocol" $status $size "$referer" "$agent" $seconds';

/** About 225 bytes, as in real logs. */
const combined = ({ client, method, path, status, size, seconds }: Request): string =>
  `${client} - - [17/May/2015:10:05:03 +0000] "${method} ${path} HTTP/1.1" ${status} ${size} "${REFERRER}" "${AGENT}" ${seconds}`;

export const FORMATS: readonly Format[] = [
  {
    key: 'template',
    name: 'a combined log, by template',
    write: combined,
    regex: `"${METHOD} [^"]*" ${STATUS} ${SIZE} .* ${SECONDS}$`,
    parser: { template },
    target: 25,
  },
  {
    key: 'computed',
    name: 'a combined log, with two computed labels',
    write: combined,
    regex: String.raw`"[A-Z]+ (?<path>[^ ?]*)[^"]*" (?<hundreds>\d)\d\d ${SIZE} .* ${SECONDS}$`,
    parser: {
      template,
      fields: { route: String.raw`$path.split('?')[0].replace(/\d+/g, ':id')`, class: "$status[0] + 'xx'" },
    },
    labels: { route: String.raw`subst(/\d+/, ":id", $path)`, class: 'string($hundreds) + "xx"' },
    target: 12,
  },
  {
    key: 'json',
    name: 'JSON of 250 bytes',
    write: ({ client, method, path, status, size, seconds, id, retried }) =>
      `{"time":"2015-05-17T10:05:03.250Z","level":"info","id":"${id}","client":"${client}","method":"${method}","path":"${path}",` +
      `${retried ? '"retries":1,' : ''}"response":{"status":${status},"type":"text/html"},"size":${size},"seconds":${seconds},"msg":"request served"}`,
    regex: String.raw`"method":"${METHOD}","path":"[^"]*",(?:"retries":\d+,)?"response":\{"status":${STATUS},"type":"[^"]*"\},"size":${SIZE},"seconds":${SECONDS}`,
    parser: { format: 'json' },
    status: 'response.status',
    target: 10,
  },
  {
    key: 'logfmt',
    name: 'logfmt',
    write: ({ client, method, path, status, size, seconds }) =>
      `client=${client} method=${method} path="${path}" status=${status} size=${size} seconds=${seconds}`,
    regex: `method=${METHOD} path="[^"]*" status=${STATUS} size=${SIZE} seconds=${SECONDS}`,
    parser: { format: 'logfmt' },
    target: 12,
  },
  {
    key: 'columns',
    name: 'columns',
    write: ({ client, method, path, status, size, seconds }) =>
      `${client.padEnd(15)} ${method.padEnd(6)} ${status} ${String(size).padStart(6)} ${seconds} ${path}`,
    regex: String.raw`^\S+ +${METHOD} +${STATUS} +${SIZE} +${SECONDS}`,
    parser: { format: 'columns', columns: ['client', 'method', 'status', 'size', 'seconds', 'path'] },
    target: 12,
  },
  {
    key: 'csv',
    name: 'CSV',
    header: 'client,method,path,status,size,seconds\n',
    write: ({ client, method, path, status, size, seconds }) =>
      `${client},${method},"${path}",${status},${size},${seconds}`,
    regex: `^[^,]*,${METHOD},"[^"]*",${STATUS},${SIZE},${SECONDS}`,
    parser: { format: 'csv' },
    target: 12,
  },
  {
    key: 'regex',
    name: 'a regex, on 90 bytes',
    write: ({ client, method, path, status, size, seconds }) =>
      `${client} 10:05:03 "${method} ${path} HTTP/1.1" ${status} ${size} ${seconds}`,
    regex: `"${METHOD} [^"]*" ${STATUS} ${SIZE} ${SECONDS}$`,
    target: 10,
    withStart: true,
  },
];

export function labelsOf({ labels }: Format): Readonly<Record<string, string>> {
  return labels ?? { method: '$method', status: '$status' };
}

export function rulesOf(format: Format): object {
  const { regex, parser = { match: regex }, status = 'status' } = format;
  const by = Object.keys(labelsOf(format)).map(
    (label) => [label, label === 'status' ? status : label] as const,
  );
  const metrics = {
    requests: { type: 'count', by: Object.fromEntries(by) },
    sent: { type: 'sum', value: 'size' },
    latency: { type: 'histogram', value: 'seconds', buckets: BUCKETS },
  };
  return { ...parser, metrics };
}

export function mtailProgramOf(format: Format): string {
  const labels = labelsOf(format);
  return [
    `counter requests by ${Object.keys(labels).join(', ')}`,
    'counter sent',
    `histogram latency buckets 0, ${BUCKETS.join(', ')}`,
    `/${format.regex.replaceAll('(?<', '(?P<')}/ {`,
    `  requests[${Object.values(labels).join('][')}]++`,
    '  sent += $size',
    '  latency = $seconds',
    '}\n',
  ].join('\n');
}

export function writeLog(
  path: string,
  { write, header = '' }: Pick<Format, 'write' | 'header'>,
  lines: number,
): void {
  let [seed, index] = [1, 0];
  const below = (limit: number): number => (seed = (seed * 48_271) % 0x7fffffff) % limit;
  const request = (): Request => ({
    index: index++,
    client: `192.0.2.${below(255)}`,
    method: ['POST', 'HEAD', 'PUT'][below(20)] ?? 'GET',
    path: `/catalogue/items/${below(100_000)}?page=${below(50)}`,
    status: [301, 304, 404, 500, 503][below(40)] ?? 200,
    size: below(200_000),
    // Never 0, which mtail leaves out of its buckets.
    seconds: ((1 + below(10 ** (1 + below(4)))) / 1000).toFixed(3),
    id: below(2 ** 30).toString(16),
    retried: below(10) === 0,
  });
  writeFileSync(path, header);
  for (let left = lines; left > 0; left -= LINES_PER_WRITE) {
    const batch = Array.from({ length: Math.min(left, LINES_PER_WRITE) }, () => `${write(request())}\n`);
    appendFileSync(path, batch.join(''));
  }
}
