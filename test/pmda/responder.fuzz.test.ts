import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { packIndom, packPmid } from '../../src/model/ids.js';
import { PM_ERR, PcpError, eventFeed } from '../../src/pmda/index.js';
import { Responder } from '../../src/pmda/responder.js';
import { ByteWriter } from '../../src/wire/byte-writer.js';
import { decodeReply } from '../../src/wire/decode-reply.js';
import { decodeEvents } from '../../src/wire/decode-values.js';
import { encodeRequest } from '../../src/wire/encode-request.js';
import { PDU_TYPES, framePdu } from '../../src/wire/frame.js';

const metric = (item, rest = {}) => ({
  name: `t.m${item}`,
  id: { cluster: 0, item },
  type: 'u32',
  semantics: 'instant',
  help: 'h',
  ...rest,
});
const pmid = (item) => packPmid(9, { cluster: 0, item });
const pduOf = (bytes, from = 0) => ({ type: bytes.readInt32BE(4), from, bytes: Buffer.from(bytes) });

function agentOf(metrics, options = {}) {
  const errors = [];
  const responder = new Responder({
    name: 't',
    domain: 9,
    metrics,
    onError: (error) => errors.push(error),
    ...options,
  });
  const ask = async (request, from) => {
    const reply = await responder.respond(pduOf(encodeRequest(new ByteWriter(), request), from));
    return reply && decodeReply(pduOf(reply));
  };
  const notice = (type, from, write) => {
    const out = new ByteWriter();
    return responder.respond(
      pduOf(
        framePdu(out, type, () => write(out)),
        from,
      ),
    );
  };
  const attributes = async (from, pairs) => {
    for (const [key, text] of pairs)
      await notice(PDU_TYPES.attribute, from, (out) => out.word(key).text(`${text}\0`));
  };
  return {
    responder,
    errors,
    ask,
    attributes,
    leave: (from) => notice(PDU_TYPES.error, from, (out) => out.word(PM_ERR.NOTCONN)),
  };
}

test('a metric that is late, throws or returns nonsense costs the others nothing', async () => {
  const fail = (error) => () => {
    throw error;
  };
  const reads = [
    () => 7,
    async () => 8,
    () => new Promise(() => {}),
    fail(new PcpError(PM_ERR.VALUE)),
    fail(new Error('bug')),
    () => -1,
    fail(new PcpError(PM_ERR.IPC)),
  ];
  const { ask, errors } = agentOf(
    reads.map((read, item) => metric(item, { read })),
    { deadlineMs: 20 },
  );
  const { sets } = await ask({ kind: 'fetch', pmids: [0, 1, 2, 3, 4, 5, 6, 99].map(pmid) });
  const { AGAIN, VALUE, GENERIC, PMID } = PM_ERR;
  expect(sets.map(({ error, values }) => error ?? values[0].value)).toEqual([
    7,
    8,
    AGAIN,
    VALUE,
    GENERIC,
    GENERIC,
    GENERIC,
    PMID,
  ]);
  expect(errors).toHaveLength(3);
});

describe('identity', () => {
  const [NAME, UID, GID, PID] = [5, 11, 12, 14];
  async function identityAfter(prepare) {
    let seen;
    const left = [];
    const agent = agentOf([metric(0, { read: (client) => void (seen = client.identity) })], {
      onLeave: (client) => left.push(client),
    });
    const fetch = () => agent.ask({ kind: 'fetch', pmids: [pmid(0)] }, 3);
    await prepare(agent, fetch);
    await fetch();
    return { seen, left: left.length };
  }

  test.each([
    [
      'the kernel',
      [
        [PID, 9],
        [GID, 2],
        [UID, 1],
      ],
      { uid: 1, gid: 2, pid: 9 },
    ],
    [
      'a login, then the kernel',
      [
        [GID, 0],
        [UID, 0],
        [NAME, 'root'],
        [PID, 9],
        [GID, 2],
        [UID, 1],
      ],
      { uid: 1, gid: 2, pid: 9 },
    ],
    ['a name alone', [[NAME, 'root']], undefined],
    ['half a set', [[UID, 0]], undefined],
    [
      'a uid that is no number',
      [
        [GID, 0],
        [UID, ''],
      ],
      undefined,
    ],
  ])('from %s', async (_, pairs, seen) => {
    expect(await identityAfter((agent) => agent.attributes(3, pairs))).toEqual({ seen, left: 0 });
  });

  test('ends with the context, or when another takes its number unannounced', async () => {
    const asRoot = (then) => async (agent, fetch) => {
      await agent.attributes(3, [
        [GID, 0],
        [UID, 0],
      ]);
      await fetch();
      await then(agent);
    };
    expect(await identityAfter(asRoot((agent) => agent.leave(3)))).toEqual({ seen: undefined, left: 1 });
    expect(
      await identityAfter(
        asRoot((agent) =>
          agent.attributes(3, [
            [GID, 5],
            [UID, 5],
          ]),
        ),
      ),
    ).toEqual({ seen: { uid: 5, gid: 5 }, left: 1 });
  });
});

test.each([
  [[metric(0), metric(0, { name: 't.other' })], 'has the same id'],
  [[metric(0), metric(1, { name: 't.m0' })], 'another metric has that name'],
  [[metric(0), metric(1, { name: 't.m0.below' })], 'above or below'],
  [[metric(1, { name: 't.m0.below' }), metric(0)], 'above or below'],
  [[metric(0, { name: 't.a-b' })], 'letters, digits'],
  [[metric(0, { name: 'other.a' })], 'a name is "t."'],
  [[metric(1024)], 'item must be'],
  [[metric(0, { units: 'furlong' })], 'unknown unit'],
  [[0, 1].map((item) => metric(item, { instances: { serial: 0, list: () => [] } })), 'has serial 0'],
])('a bad declaration is refused: %#', (metrics, reason) => {
  expect(() => agentOf(metrics)).toThrow(reason);
});

test('instances are found by id, by name and by first word', async () => {
  const members = [
    { id: 4, name: 'sda first disk' },
    { id: 5, name: 'sdb' },
  ];
  const { ask } = agentOf([metric(0, { instances: { serial: 1, list: () => members } })]);
  const find = (query) => ask({ kind: 'instances', indom: packIndom(9, 1), ...query });
  expect((await find({ id: 5 })).instances).toEqual([members[1]]);
  expect((await find({ name: 'sda' })).instances).toEqual([members[0]]);
  expect(await find({ name: 'sd' })).toMatchObject({ kind: 'error', code: PM_ERR.INST });
});

describe('a list of instances', () => {
  const indom = packIndom(9, 3);
  const pair = [
    { id: 7, name: 'b', labels: { n: 7 } },
    { id: 2, name: 'a' },
  ];
  const REQUESTS = [
    { kind: 'instances', indom },
    { kind: 'labels', level: 'instances', id: indom },
    { kind: 'store', sets: [{ pmid: pmid(0), type: 'u32', values: [{ instance: 2, value: 1 }] }] },
    { kind: 'fetch', pmids: [0, 1, 2].map(pmid) },
  ];

  /** Two metrics that share the list, and one without instances. */
  function listing(list, options) {
    const shared = { instances: { serial: 3, list }, read: (_client, { id }) => id * 10, store() {} };
    const agent = agentOf([metric(0, shared), metric(1, shared), metric(2, { read: () => 1 })], options);
    const askAll = async () => {
      const replies = [];
      for (const request of REQUESTS) replies.push(await agent.ask(request));
      return replies;
    };
    return { ...agent, askAll };
  }
  const failedWith = (code) => [
    { code },
    { code },
    { code },
    { sets: [{ error: code }, { error: code }, { values: [{ value: 1 }] }] },
  ];

  test('may be a promise, and is asked for once in each request', async () => {
    const list = vi.fn(async () => pair);
    const values = [
      { instance: 7, value: 70 },
      { instance: 2, value: 20 },
    ];
    expect(await listing(list).askAll()).toMatchObject([
      {
        instances: [
          { id: 7, name: 'b' },
          { id: 2, name: 'a' },
        ],
      },
      {
        sets: [
          { instance: 7, labels: { n: 7 } },
          { instance: 2, labels: {} },
        ],
      },
      { code: 0 },
      { sets: [{ values }, { values }, {}] },
    ]);
    expect(list).toHaveBeenCalledTimes(REQUESTS.length);
  });

  test('that is late costs only its own metrics', async () => {
    const { askAll } = listing(() => new Promise(() => {}), { deadlineMs: 10 });
    expect(await askAll()).toMatchObject(failedWith(PM_ERR.AGAIN));
  });

  test.each([
    [['sda'], "'sda'; an instance is { id, name }"],
    [[{ name: 'a' }], "{ name: 'a' }; an instance is"],
    [[{ id: 1.5, name: 'a' }], '{ id: 1.5,'],
    [[null], 'null; an instance is'],
    [undefined, 'undefined in place of an array'],
    [[...pair, { id: 7, name: 'c' }], "the id 7 twice, for 'b' and 'c'"],
    [[pair[1], pair[1]], 'the id 2 twice'],
  ])('of %j is an error that names the domain', async (members, words) => {
    const { askAll, errors } = listing(() => members);
    expect(await askAll()).toMatchObject(failedWith(PM_ERR.GENERIC));
    expect(errors[0].message).toContain(`instance domain 9.3, of t.m0, lists ${words}`);
  });

  test('is checked again when it has changed in place', async () => {
    const members = [...pair];
    const { ask } = listing(() => members);
    expect(await ask(REQUESTS[0])).toMatchObject({ kind: 'instances' });
    members[1] = pair[0];
    expect(await ask(REQUESTS[0])).toMatchObject({ code: PM_ERR.GENERIC });
  });

  test('keeps each value with its instance when some have none', async () => {
    const members = [5, 6, 7, 8].map((id) => ({ id, name: `n${id}` }));
    const read = (_client, { id }) => (id % 2 === 0 ? id * 10 : undefined);
    const { ask } = agentOf([metric(0, { instances: { serial: 0, list: () => members }, read })]);
    const { sets } = await ask({ kind: 'fetch', pmids: [pmid(0)] });
    expect(sets[0].values).toEqual([
      { instance: 6, value: 60 },
      { instance: 8, value: 80 },
    ]);
  });
});

test("unknown options are warned of, but not a class's own fields", () => {
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  class Disks {
    serial = 1;
    members = [];
    list = () => this.members;
  }
  const instances = { serial: 0, list: () => [], label: {} };
  agentOf([metric(0, { unit: 'sec', instances }), metric(1, { instances: new Disks() })]);
  expect(warn.mock.calls.map(([message]) => message)).toEqual([
    'the metric t.m0 ignores the unknown option "unit"; did you mean "units"?',
    'the instance domain of t.m0 ignores the unknown option "label"; did you mean "labels"?',
  ]);
});

test('an event feed gives each client each event once, and counts what a slow one missed', async () => {
  const feed = eventFeed(3);
  const parameter = metric(0);
  const { ask } = agentOf([parameter, metric(1, { type: 'event', read: feed.read })]);
  const read = async (from) => {
    const [value] = (await ask({ kind: 'fetch', pmids: [pmid(1)] }, from)).sets[0].values;
    return value
      ? decodeEvents(value.value.data).map((event) =>
          event.missed ? -event.missed : event.parameters[0].value,
        )
      : [];
  };
  const emit = (...numbers) => numbers.forEach((number) => feed.emit([parameter, number]));
  emit(1);
  expect([await read(1), await read(2)]).toEqual([[], []]);
  emit(2);
  expect(await read(1)).toEqual([2]);
  emit(3, 4, 5, 6);
  expect([await read(1), await read(2), await read(2)]).toEqual([[-1, 4, 5, 6], [-2, 4, 5, 6], []]);
});

test('any PDU gets exactly the reply that pmcd waits for, or none', async () => {
  const instances = { serial: 0, list: () => [{ id: 0, name: 'a' }] };
  const { responder } = agentOf([metric(0, { instances, read: () => 1, store() {} })]);
  const word = fc.oneof(
    fc.integer({ min: -2, max: 40 }),
    fc.constantFrom(pmid(0), packIndom(9, 0)),
    fc.integer(),
  );
  await fc.assert(
    fc.asyncProperty(fc.integer({ min: 0x7000, max: 0x7018 }), fc.array(word), async (type, words) => {
      const out = new ByteWriter();
      const reply = await responder.respond(
        pduOf(framePdu(out, type, () => words.forEach((one) => out.word(one)))),
      );
      const isNotice = [0x7000, 0x7002, 0x700c, 0x7011].includes(type);
      expect(reply?.readInt32BE(0)).toBe(isNotice ? undefined : reply.length);
    }),
  );
});
