# A Java service that logs a time and then a level, as Logback and Log4j can.
commands:
  java:
    help: Messages and exceptions of a Java service
    user: nobody
    follow: /var/log/app/java.log
    multiline: { start: '^\d{4}-\d\d-\d\d[T ]' } # A stack trace belongs to the message above it.
    match: '^(?<time>\S{10}[T ][\d:.,]+(?:Z|[+-][\d:]+)?) +(?:\[[^\]]*\] +)?(?<level>[A-Z]+) '
    time: { field: time, format: iso8601 }
    metrics:
      messages: { help: Messages logged, type: count, by: [level] }
      exceptions:
        help: Stack traces, by the class of the outermost exception
        type: count
        match: '\n(?<exception>(?:[a-z]\w*\.)+[A-Z][\w$]*)(?::|\n\tat )'
        by: [exception]
        max_series: 100
