# yaml-language-server: $schema=../../pcp-pipe.schema.json
# pcp pipe run log nginx/error.log 50
commands:
  log:
    help: The end of a file under /var/log
    user: nobody
    # This opens every log to those allowed. Where it will do, drop it and name a user who can read fewer.
    capabilities: [dac_read_search]
    run: [tail, -n, $lines, $file]
    params:
      file: { type: path, under: /var/log, help: 'Such as syslog or nginx/error.log' }
      lines: { type: integer, min: 1, max: 10000, default: 20 }
    allow: { groups: [adm] }
    timeout: 30s
