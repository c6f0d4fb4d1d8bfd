# The performance data of a monitoring plugin. Its verdict is pipe.command.last_status: 0 OK, 1 warning, 2 critical.
commands:
  check_disk:
    help: Performance data of a monitoring plugin
    user: nobody
    run: [/usr/lib/nagios/plugins/check_disk, -w, 10%, -c, 5%, -p, /]
    start: { every: 1m }
    multiline: all
    format: nagios
    metrics:
      # A metric has one unit, so the items are sorted by theirs. Remove the metrics that your plugin does not feed.
      size: { help: Sizes, type: gauge, value: value, unit: byte, when: { unit: '.*B' }, by: [label] }
      time: { help: Times, type: gauge, value: value, unit: sec, when: { unit: '[mun]?s' }, by: [label] }
      value: { help: Other numbers, type: gauge, value: value, unless: { unit: '.*B|[mun]?s' }, by: [label] }
