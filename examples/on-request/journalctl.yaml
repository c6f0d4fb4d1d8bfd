# yaml-language-server: $schema=../../pcp-pipe.schema.json
# pcp pipe run journal nginx since='2 hours ago'
commands:
  journal:
    help: Recent journal entries of one systemd unit
    user: nobody
    capabilities: [dac_read_search] # Reads any file, and writes none.
    run: [journalctl, --no-pager, -u, $unit, -n, $lines, --since, $since]
    params:
      unit: { pattern: '[\w@.:-]+', help: 'Such as nginx or getty@tty1.service' }
      lines: { type: integer, min: 1, max: 10000, default: 100 }
      since: { pattern: '[\w :-]+', default: today, help: 'Such as yesterday, 09:30 or 2 hours ago' }
    allow: { groups: [adm] }
    timeout: 1m
