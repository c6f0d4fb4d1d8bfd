# A Python service whose logging format begins with %(asctime)s and has %(levelname)s.
commands:
  python:
    help: Messages and exceptions of a Python service
    user: nobody
    follow: /var/log/app/python.log
    multiline: { start: '^\d{4}-\d\d-\d\d ' } # A traceback belongs to the message above it.
    match: '^(?<time>\S+ [\d:.,]+)[^\n]{0,100}?\b(?<level>DEBUG|INFO|WARNING|ERROR|CRITICAL)\b'
    time: { field: time, format: iso8601 }
    metrics:
      messages: { help: Messages logged, type: count, by: [level] }
      exceptions:
        help: Tracebacks, by the class of the exception that was raised last
        type: count
        match: '^.*\nTraceback \(most recent call last\):(?:\n [^\n]*)+\n(?<exception>[\w.]+)'
        by: [exception]
        max_series: 100
