# yaml-language-server: $schema=../../pcp-pipe.schema.json
# pcp pipe run cpu_counters 10
commands:
  cpu_counters:
    help: Performance counters over all CPUs; Ctrl-C reports early
    user: nobody
    capabilities: [perfmon] # Before Linux 5.8, or where kernel.perf_event_paranoid is over 2, use sys_admin.
    run: [perf, stat, --all-cpus, --log-fd, 1, --, sleep, $seconds]
    params:
      seconds: { type: integer, min: 1, max: 60, default: 5 }
    allow: { groups: [adm] }
    timeout: 2m
    max_running: 1
    stop_signal: INT # On TERM, perf stat would print nothing.
