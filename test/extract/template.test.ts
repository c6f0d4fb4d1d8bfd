import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { templateMatcher, whereTemplateFails } from '../../src/extract/formats/template.js';
import { checkSpec } from '../../src/extract/spec/check-spec.js';
import { pcpPipe, tempFolder } from '../support/programs.js';
import { extract, totals } from './support.js';

const REQUEST = '[$time] "$method $path $protocol" $status';

function fieldsOf(template, line) {
  const { names, regex } = templateMatcher(template);
  const texts = regex.exec(line) ?? undefined;
  return texts && Object.fromEntries(names.map((name, at) => [name, texts[at]]));
}

test.each([
  ['$a - ${b}ms $c', '1 2 - 3ms the rest', { a: '1 2', b: '3', c: 'the rest' }],
  ['<$a>', '<1> and more', { a: '1' }],
  ['$a $b', ' ', { a: '', b: '' }],
  ['cost $ $a', 'cost $ 5', { a: '5' }],
  ['$a\\t$b', '1\t2', { a: '1', b: '2' }],
  ['$host$uri $b', 'h/u 2', { host: 'h/u', b: '2' }],
  [
    REQUEST,
    '[1 2] "GET /a b HTTP/1.1" 400',
    { time: '1 2', method: 'GET', path: '/a', protocol: 'b HTTP/1.1', status: '400' },
  ],
  [REQUEST, '[1] "" 400', { time: '1', method: '', status: '400' }],
  [REQUEST, '[1] "GET /" 200', { time: '1', method: 'GET', path: '/', status: '200' }],
  ['"$a" "$b"', String.raw`"say \"hi\" " "c:\\"`, { a: String.raw`say \"hi\" `, b: String.raw`c:\\` }],
  ['[$a:$b] $c', '[1] 2:3', { a: '1', c: '2:3' }],
  ['$upstream_time $b', '0.1, 0.2 : 0.3 x', { upstream_time: '0.1, 0.2 : 0.3', b: 'x' }],
  ['$upstream_time, b=$b', '0.1, 0.2, b=x', { upstream_time: '0.1, 0.2', b: 'x' }],
  [`log_format main escape=json '$a - '\n    '"$b"';\n`, '1 - "2"', { a: '1', b: '2' }],
  ["'$a' '$b'", "'1' '2'", { a: '1', b: '2' }],
])('%j reads %j', (template, line, fields) => expect(fieldsOf(template, line)).toEqual(fields));

test.each([
  ['1 "GET / H" 200', ": it does not start with '['"],
  ['[1] "GET / H', `: at $protocol, which begins 'H', no '" ' follows`],
  ['[1] GET', `: at $time, which begins '1] GET', no '] "' follows`],
])('says where %j stops fitting', (line, words) => {
  expect(fieldsOf(REQUEST, line)).toBeUndefined();
  expect(whereTemplateFails(REQUEST, line)).toBe(words);
});

test.each([
  [{ template: '$a $b', match: 'x' }, 'template and match do not go together'],
  [{ template: '$a' }, 'nothing provides the field "b"'],
  [{ template: '%h %l' }, 'the template has no field'],
  [{ template: '$b$c' }, 'nothing stands between $b and $c, so $b takes the text of both'],
])('check reports %j', (keys, message) => {
  const problems = checkSpec({ ...keys, metrics: { n: { type: 'count', by: ['b'] } } });
  expect(problems[0].message).toBe(message);
});

test('format can apply to one of its fields', () => {
  const spec = {
    template: '$host app: $body',
    parse: 'body',
    format: 'json',
    metrics: { n: { type: 'sum', value: 'n', by: ['host'] } },
  };
  expect(totals(extract(spec, 'h1 app: {"n":2}\nh1 app: {"n":3}\nother\n'))).toEqual({ n: { h1: 5 } });
});

const NGINX = '/usr/sbin/nginx';
const LOG_FORMAT = `log_format timed '$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent '
  '"$http_referer" "$http_user_agent" $upstream_status $upstream_response_time $request_time';`;

async function listen(path, onSocket) {
  const server = createServer(onSocket).listen(path);
  onTestFinished(() => void server.close());
  await once(server, 'listening');
}

async function send(path, request) {
  const socket = connect(path);
  await once(socket, 'connect');
  socket.resume().write(request, 'latin1');
  await once(socket, 'close');
}

test.skipIf(spawnSync(NGINX, ['-v']).error)(
  "counts every line of a real nginx's log, by its pasted log_format",
  async () => {
    const folder = tempFolder();
    const at = (name) => join(folder, name);
    const answer = (status) => (socket) =>
      socket.once('data', () => socket.end(`HTTP/1.0 ${status} X\r\n\r\nbody`));
    await listen(at('bad'), answer(503));
    await listen(at('good'), answer(200));
    const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
      (kind) => `${kind}_temp_path ${at(kind)};`,
    );
    writeFileSync(
      at('nginx.conf'),
      `daemon off; master_process off; pid ${at('pid')}; events {}
    http {
      ${temporary.join(' ')}
      ${LOG_FORMAT}
      access_log ${at('access.log')} timed;
      upstream app { server unix:${at('bad')} max_fails=0; server unix:${at('good')} backup; }
      server {
        listen unix:${at('front')};
        location / { return 200 'ok'; }
        location /retry { proxy_pass http://app; proxy_next_upstream http_503; }
        location /moved { proxy_pass http://unix:${at('bad')}; proxy_intercept_errors on; error_page 503 = /retry; }
      }
    }`,
    );
    const nginx = spawn(NGINX, ['-e', at('error.log'), '-c', at('nginx.conf')], { stdio: 'ignore' });
    onTestFinished(() => void nginx.kill('SIGKILL'));
    const get = (path, header = '') => `GET ${path} HTTP/1.0\r\n${header}\r\n`;
    await vi.waitFor(() => send(at('front'), get('/')), { timeout: 20_000 });
    const bad = [
      '\x16\x03\x01\x02\x00\x01\r\n\r\n',
      '-\r\n\r\n',
      'GET /a b c\r\n\r\n',
      'get "/" HTTP/1.0\r\n\r\n',
    ];
    const odd = get('/"x"', 'User-Agent: a "b" \\ \xe9] [\r\n');
    for (const request of [...bad, odd, get('/retry'), get('/moved')]) await send(at('front'), request);
    await vi.waitFor(() => expect(readFileSync(at('access.log'), 'utf8').split('\n')).toHaveLength(9));

    const metrics = {
      n: { type: 'count', by: ['status', 'upstream_status'] },
      timed: { type: 'histogram', value: 'request_time', buckets: [60] },
    };
    const tried = async (template) => {
      const web = { user: 'nobody', follow: at('access.log'), template, metrics };
      writeFileSync(at('web.yaml'), JSON.stringify({ commands: { web } }));
      return (...flags) =>
        pcpPipe(['try', 'web', '-c', at('web.yaml'), '--input', at('access.log'), ...flags]);
    };
    for (const template of [LOG_FORMAT, LOG_FORMAT.replace('$request"', '$method $path $protocol"')]) {
      const found = JSON.parse((await (await tried(template))('--json')).stdout).metrics;
      const values = found.map(({ name, labels, value }) => [
        [name, ...Object.values(labels)].join('|'),
        value,
      ]);
      expect(Object.fromEntries(values)).toMatchObject({
        'n|200|-': 2,
        'n|400|-': 4,
        'n|200|503, 200': 1,
        'n|200|503 : 503, 200': 1,
        'timed.count': 8,
      });
    }
    const { stdout } = await (await tried(LOG_FORMAT.replace('$status ', '$status|')))();
    expect(stdout).toContain("it does not fit template: at $status, which begins '200 2 ");
  },
);
