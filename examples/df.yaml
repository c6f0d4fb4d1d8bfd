# A command that runs on a schedule. A filesystem that df no longer prints loses its instance.
commands:
  filesystems:
    help: Space on each filesystem, from df
    user: nobody
    run: [df, -Pk]
    start: { every: 30s }
    header: '^Filesystem '
    format: columns
    columns: [row]
    # A regex finds the fields, because a device's name may hold a space just as a mount point may.
    match: ' \d+ +(?<used>\d+) +(?<available>-?\d+) +(?<percent>\d+%|-) +(?<mount>/(?:.*\S)?)'
    metrics:
      used: { help: Space in use, type: gauge, value: used, unit: Kbyte, by: [mount] }
      available: { help: Space left for users, type: gauge, value: available, unit: Kbyte, by: [mount] }
      full: { help: Percentage in use, type: gauge, value: percent, by: [mount], unless: { percent: '-' } }
