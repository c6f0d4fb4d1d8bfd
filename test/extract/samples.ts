import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { PACKAGE_ROOT } from '../../src/os/package-info.js';

export const examplePath = (name) => join(PACKAGE_ROOT, 'examples', name);

/** A shipped example's one command, without its user. */
export function exampleCommand(name) {
  const [command] = Object.values(parse(readFileSync(examplePath(name), 'utf8')).commands);
  delete command.user;
  return command;
}

function exampleRules(name) {
  const { format, header, skip, match } = exampleCommand(name);
  return { format, header, skip, match };
}

export const requestLine = ({ status = 200, size = 1, seconds = '0.001' }) =>
  `192.0.2.1 - - [17/May/2015:10:05:03 +0000] "GET / HTTP/1.1" ${status} ${size} "-" "curl/8.0" ${seconds}\n`;

/** Regexes, each with a line on which it would run for seconds or for ever. */
export const STALLS = [
  ['(a+)+$', `${'a'.repeat(50_000)}!`],
  ['^(a+)+[0-9a-f]{32}$', `${'a'.repeat(50_000)}!`],
  ['(?<k>\\S+)x', `${'a'.repeat(50_000)} x`],
];

const sum = (value, more) => ({ type: 'sum', value, ...more });
const gauge = (value, more) => ({ type: 'gauge', value, ...more });

/** Real logs and outputs, and every value that their rules must give, by metric name and label values. */
export const SAMPLES = {
  apache: {
    file: 'logs/elastic-apache-1500.log',
    rules: {
      match: exampleRules('access-log.yaml').match,
      metrics: {
        requests: { type: 'count', by: ['status'] },
        sent: sum('size'),
        sizeless: { type: 'count', when: { size: '-' } },
      },
    },
    values: {
      'requests 200': 1367,
      'requests 206': 17,
      'requests 301': 60,
      'requests 304': 27,
      'requests 404': 29,
      sent: 399092298,
      sizeless: 56,
    },
  },
  rsyncd: {
    file: 'logs/mtail-rsyncd.log',
    rules: {
      metrics: {
        connections: { type: 'count', match: 'connect from' },
        sent: sum('n', { match: 'sent (?<n>\\d+) bytes' }),
        received: sum('n', { match: 'received (?<n>\\d+) bytes' }),
        sends: { type: 'count', match: '\\] send \\S+ \\[\\S+\\] (?<module>\\S+)', by: ['module'] },
      },
    },
    values: { connections: 52, sent: 62793673, received: 975017, 'sends module': 2, 'sends repo': 25 },
  },
  mysql: {
    file: 'logs/mtail-mysql-slowqueries.log',
    rules: {
      match: '^# Query_time: (?<seconds>\\S+)',
      metrics: { time: { type: 'histogram', value: 'seconds', buckets: [0] } },
    },
    values: { 'time.bucket 0': 0, 'time.bucket +Inf': 8, 'time.sum': 235, 'time.count': 8 },
  },
  nginxplus: {
    file: 'logs/elastic-nginxplus-60.jsonl',
    rules: {
      format: 'json',
      metrics: {
        requests: { type: 'counter', value: 'requests.total', integer: true },
        accepted: { type: 'counter', value: '/connections/accepted' },
      },
    },
    values: { requests: 18857181, accepted: 8996295 },
  },
  vmstat: {
    file: 'commands/vmstat.txt',
    rules: {
      ...exampleRules('vmstat.yaml'),
      metrics: { rows: { type: 'count' }, read: sum('bi'), idle: gauge('id') },
    },
    values: { rows: 23, read: 21256, idle: 99 },
  },
  iostat: {
    file: 'commands/iostat.txt',
    rules: {
      format: 'columns',
      header: '^Device',
      metrics: { read: sum('rkB/s', { by: { disk: 'Device' } }), busy: sum('%util') },
    },
    values: { 'read vda': 1946.91, busy: 1.4 },
  },
  df: {
    file: 'commands/df.txt',
    rules: { ...exampleRules('df.yaml'), metrics: { full: gauge('percent', { by: ['mount'] }) } },
    values: {
      'full /': 22,
      'full /dev': 0,
      'full /dev/shm': 0,
      'full /run': 0,
      'full /opt/backup disk': 0,
      'full /opt/data': 91,
    },
  },
  df_columns: {
    file: 'commands/df.txt',
    rules: {
      format: 'columns',
      columns: ['device', 'size', 'used', 'available', 'percent', 'mount'],
      metrics: { size: gauge('size', { by: ['mount'], when: { mount: '/(opt.*|proc)' } }) },
    },
    values: { 'size /proc': 0, 'size /opt/backup disk': 10240 },
  },
  free: {
    file: 'commands/free.txt',
    rules: {
      format: 'columns',
      columns: ['kind', 'total', 'used', 'free', 'shared', 'cache', 'available'],
      skip: { rows: 1 },
      metrics: { used: gauge('used', { by: ['kind'] }), available: gauge('available', { by: ['kind'] }) },
    },
    values: { 'used Mem:': 306638848, 'used Swap:': 0, 'available Mem:': 24966897664 },
  },
  mpstat: {
    file: 'commands/mpstat.txt',
    rules: {
      format: 'columns',
      header: ' CPU ',
      match: '^\\d',
      metrics: { idle: sum('%idle', { by: { cpu: 'CPU' } }) },
    },
    values: { 'idle all': 300 },
  },
  ss: {
    file: 'commands/ss.txt',
    rules: {
      format: 'columns',
      header: '^Transport',
      metrics: { sockets: gauge('IPv6', { by: { kind: 'Transport' }, when: { Transport: 'TCP|UDP' } }) },
    },
    values: { 'sockets TCP': 0, 'sockets UDP': 0 },
  },
};
