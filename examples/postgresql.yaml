# PostgreSQL's own log. Set log_min_duration_statement, or it logs no slow statements.
commands:
  postgresql:
    help: Messages and slow statements of PostgreSQL
    user: postgres
    follow: /var/log/postgresql/postgresql-*.log
    multiline: { continues: '^\t' } # A statement's later lines begin with a tab.
    match: '^(?<time>\d{4}-\S+ [\d:.]+(?: UTC| [+-]\d+)?) [^\n]*?\b(?<level>[A-Z]+\d?):  (?:duration: (?<ms>[\d.]+) ms)?'
    time: { field: time, format: iso8601 }
    metrics:
      messages: { help: Messages logged, type: count, by: [level], series: [{ level: ERROR }, { level: FATAL }] }
      slow:
        help: Time taken by the statements that were slow enough to be logged
        type: histogram
        value: ms
        scale: 0.001
        unit: sec
        buckets: [0.25, 1, 2.5, 10, 60]
