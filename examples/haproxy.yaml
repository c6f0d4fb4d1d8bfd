# HAProxy's log, with `option httplog`.
commands:
  haproxy:
    help: Requests through HAProxy
    user: root
    follow: /var/log/haproxy.log
    # Lines that are no request, such as a server going down, have only the time.
    match: '^(?<time>\w{3} +\d+ \S+|\S+) \S+ haproxy\[\d+\]: (?:\S+ \[\S+\] (?<frontend>\S+) (?<backend>[^/ ]+)/\S+ (?:-?\d+/){4}\+?(?<ms>\d+) (?<status>-?\d+) \+?(?<size>\d+) \S+ \S+ (?<ending>\S\S))?'
    time: { field: time, format: [iso8601, syslog] }
    metrics:
      messages: { help: Lines logged, type: count }
      requests: { help: Requests answered, type: count, by: [frontend, backend, status] }
      broken:
        help: Requests that did not end normally, by HAProxy's termination code
        type: count
        unless: { ending: '--' }
        by: [ending]
      sent: { help: Bytes sent to clients, type: sum, value: size, unit: byte }
      latency:
        help: Time from a request's first byte to its answer's last
        type: histogram
        value: ms
        scale: 0.001
        unit: sec
        buckets: [0.005, 0.025, 0.1, 0.25, 1, 2.5, 10]
        by: [backend]
