# A command that prints a table for ever.
commands:
  system:
    help: Processes, memory and processor time, from vmstat
    user: nobody
    run: [vmstat, --one-header, 5]
    start: always
    format: columns
    header: '^\s*r\s+b\s'
    skip: { rows: 1 } # The first row is the average since boot.
    match: '^\s*\d'
    metrics:
      runnable: { help: Processes running or ready to run, type: gauge, value: r, unit: count }
      free: { help: Unused memory, type: gauge, value: free, unit: Kbyte }
      switches: { help: Context switches, type: gauge, value: cs, unit: count/sec }
      idle: { help: Percentage of processor time spent idle, type: gauge, value: id }
