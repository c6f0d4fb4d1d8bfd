# The slow query log of MariaDB, which slow_query_log turns on.
commands:
  mariadb:
    help: Slow queries of MariaDB
    user: mysql
    follow: /var/log/mysql/mariadb-slow.log
    multiline: { start: '^# User@Host: ' }
    # A file begins with the server's banner or with a time, which is no query.
    skip: { rows: 1 }
    match: '\n# Query_time: (?<seconds>[\d.]+) +Lock_time: (?<locked>[\d.]+) +Rows_sent: (?<sent>\d+) +Rows_examined: (?<examined>\d+)(?:.*?\nSET [^\n]*timestamp=(?<time>\d+))?'
    time: { field: time, format: unix }
    metrics:
      slow:
        help: Time taken by the queries that were slow enough to be logged
        type: histogram
        value: seconds
        unit: sec
        buckets: [0.25, 1, 2.5, 10, 60]
      locked: { help: Time that they waited for locks, type: sum, value: locked, unit: sec }
      rows_sent: { help: Rows that they returned, type: sum, value: sent, unit: count }
      rows_examined: { help: Rows that they read, type: sum, value: examined, unit: count }
