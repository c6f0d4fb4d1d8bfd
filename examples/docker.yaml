# What containers print, under Docker's default logging driver, json-file.
commands:
  docker:
    help: Output of Docker's containers
    user: root
    follow: /var/lib/docker/containers/*/*-json.log
    unwrap: docker # The rules below see what was printed, with long lines put together again.
    time: { field: time, format: iso8601 }
    fields:
      level: line.match(/\b(DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b/)?.[0] ?? 'none'
    metrics:
      messages: { help: Lines printed, type: count, by: [stream, level] }
