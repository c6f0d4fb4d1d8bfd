# Totals over the rows of a table. Each run of ps replaces the values of the one before.
commands:
  processes:
    help: Processes, from ps
    user: nobody
    run: [ps, -eo, 'state,rss,nlwp,comm']
    start: { every: 30s }
    format: columns
    header: '^S +RSS +NLWP +COMMAND$'
    metrics:
      count: { help: Processes in each state, type: gauge, aggregate: count, by: { state: S }, series: [{ state: Z }] }
      threads: { help: Threads of all processes, type: gauge, aggregate: sum, value: NLWP, unit: count }
      largest: { help: Resident memory of the largest process, type: gauge, aggregate: max, value: RSS, unit: Kbyte }
      # COMMAND is only the program's name. Its arguments could hold secrets.
      memory:
        help: Resident memory of each program's processes
        type: gauge
        aggregate: sum
        value: RSS
        unit: Kbyte
        unless: { RSS: '0' }
        by: { program: COMMAND }
