/** Shell for a throwaway host. */
export const PCP_PIPE = 'node "$CHECKOUT/dist/cli/main.js"';
export const AS_NOBODY =
  'setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups env HOME=/ PATH=/usr/bin:/bin';

/** All that an installation may touch, as text to compare. */
export const snapshot = (host) =>
  host.sh(`
    cat "$PCP_PMCDCONF_PATH"
    pminfo -m -n "$PCP_VAR_DIR/pmns/root" | sort | cksum
    find "$PCP_PMCDCONF_PATH"* "$PCP_SYSCONF_DIR/pipe.conf.d" "$PCP_VAR_DIR/pmns" "$PCP_VAR_DIR/config/pmlogconf/tools" \\
      "$PCP_PMDAS_DIR" -name package -prune -o -name modules -prune -o -printf '%p %m %u %l\\n' | sort
    find "$PCP_BINADM_DIR" "$PCP_MAN_DIR/man1" /usr/share/bash-completion /usr/local/bin -name 'pcp-pipe*' | sort`);

/** The lines that a command prints through the real pmval. */
export async function pmvalLines(host, name, parameters = '') {
  const output = await host.sh(`pmval -t 0.05 -i ${name} -x '${parameters}' pipe.firehose`);
  return [...output.matchAll(/pipe\.line "(.*)"/g)].map(([, line]) => line);
}

/** The values of a metric, as pmprobe shows them. */
export const valuesOf = async (host, metric) =>
  (await host.sh(`pmprobe -v ${metric}`)).trim().split(' ').slice(2).join(' ');
