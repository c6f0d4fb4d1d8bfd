# A command that prints a new table each time. It needs the sysstat package.
commands:
  disks:
    help: Activity of each disk, from iostat
    user: nobody
    run: [iostat, -x, -k, 5]
    start: always
    format: columns
    header: '^Device'
    skip: { tables: 1 } # The first table is the average since boot.
    metrics:
      read: { help: Data read, type: gauge, value: rkB/s, unit: Kbyte/sec, by: { disk: Device }, expire: 1m }
      written: { help: Data written, type: gauge, value: wkB/s, unit: Kbyte/sec, by: { disk: Device }, expire: 1m }
      busy: { help: Percentage of time in use, type: gauge, value: '%util', by: { disk: Device }, expire: 1m }
