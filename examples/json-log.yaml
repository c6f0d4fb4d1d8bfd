# An application that logs one JSON object to a line, such as:
#   {"time":"2025-03-01T12:00:00Z","level":"info","request":{"route":"/cart","ms":12.5},"queue":3}
commands:
  app:
    help: The application's own log
    user: nobody
    follow: /var/log/app/*.log
    format: json
    time: { field: time, format: iso8601 }
    metrics:
      messages:
        help: Messages logged
        type: count
        by: [level]
        series: [{ level: warn }, { level: error }]
      latency:
        help: Time taken to answer a request
        type: histogram
        value: request.ms
        scale: 0.001
        unit: sec
        buckets: [0.01, 0.05, 0.25, 1]
        by: { route: request.route }
        max_series: 100
        expire: 1d
      queue:
        help: Jobs waiting
        type: gauge
        value: queue
        unit: count
