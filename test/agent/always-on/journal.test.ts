import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { valuesBelow } from '../../../scripts/pminfo-values.js';
import { canMakeHosts, throwawayHost } from '../../support/throwaway-host.js';

const JOURNALD = ['/lib/systemd/systemd-journald', '/usr/lib/systemd/systemd-journald'].find((path) =>
  existsSync(path),
);

const CONFIG = `commands:
  shop:
    user: reader
    journal: { identifier: shop }
    match: '^sold (?<n>\\d+)'
    metrics:
      sold: { type: sum, value: n, by: { priority: PRIORITY } }
  history:
    user: reader
    journal: { identifier: [shop, till], priority: err }
    from: start
    metrics:
      n: { type: count }
  closed:
    user: nobody
    journal: {}
    metrics:
      n: { type: count }
`;

test.skipIf(!canMakeHosts || !JOURNALD)(
  'the journal is counted exactly, through a stop and kills',
  async () => {
    const host = await throwawayHost();
    const log = (identifier, priority, ...lines) =>
      host.sh(`systemd-cat -t ${identifier} -p ${priority}`, lines.map((line) => `${line}\n`).join(''));
    const values = async () => {
      const printed = valuesBelow('pipe.metrics', (await host.attempt('pminfo -f pipe.metrics')).stdout);
      return Object.fromEntries(
        printed.map(({ name, instance, value }) => [`${name} ${instance ?? ''}`.trim(), value]),
      );
    };
    const agentLog = () => host.sh('cat "$PCP_LOG_DIR/pmcd/pipe.log"');
    const kill = (pattern) => host.sh(`kill -9 $(pgrep -f '${pattern}')`);
    await host.sh(`useradd -G systemd-journal reader
    rm -rf /var/log/journal /etc/machine-id; echo 0123456789abcdef0123456789abcdef >/etc/machine-id
    install -d -m 2755 -g systemd-journal /run/log/journal /run/log/journal/$(cat /etc/machine-id)
    mkdir -p /run/systemd/journal /etc/systemd; printf '[Journal]\\nReadKMsg=no\\nAudit=\\n' >/etc/systemd/journald.conf
    setsid -f ${JOURNALD} </dev/null >/run/journald.log 2>&1`);
    await expect.poll(() => host.attempt('test -S /run/systemd/journal/stdout')).toMatchObject({ status: 0 });
    await log('shop', 'err', 'sold 1000');
    await expect.poll(() => host.sh('journalctl -t shop')).toContain('sold 1000');
    await host.write('$PCP_SYSCONF_DIR/pipe.conf.d/journal.yaml', CONFIG);
    await host.sh('"$CHECKOUT/Install" </dev/null');
    await expect.poll(values).toEqual({ 'history.n': 1, 'closed.n': 0 });
    await expect.poll(agentLog).toContain('add the user to the group systemd-journal');

    await host.sh('setsid -f pcp-pipe run shop </dev/null >/run/lines 2>&1');
    await expect.poll(agentLog).toMatch(/"event":"start","command":"shop","caller"/);
    await log('shop', 'info', 'sold 1', 'sold 2 \x1b[1mbold');
    await log('till', 'err', 'sold 500');
    await expect.poll(values).toEqual({ 'shop.sold 6': 3, 'history.n': 2, 'closed.n': 0 });
    await expect.poll(() => host.sh('cat /run/lines')).toBe('sold 1\nsold 2 \x1b[1mbold\n');

    let sold = 3;
    for (const harm of [
      () => host.sh('"$PCP_RC_DIR/pmcd" stop >/dev/null'),
      () => kill('[w]orker/main.js'),
      () => kill('[a]gent/main.js'),
    ]) {
      await harm();
      await log('shop', 'info', ...Array(5).fill('sold 10'));
      if (
        (await host.attempt("pgrep -f '[a]gent/main.js' && pminfo -f pipe.numclients | grep -q value"))
          .status !== 0
      )
        await host.startPmcd();
      await expect.poll(values).toEqual({ 'shop.sold 6': (sold += 50), 'history.n': 2, 'closed.n': 0 });
    }
    expect(await agentLog()).not.toContain('may be lost');
  },
);
