# An Apache access log, in the common, combined or vhost_combined format.
commands:
  apache:
    help: Requests to Apache
    user: root # On Debian, a member of the group adm will do.
    follow: /var/log/apache2/access.log
    match: ' \[(?<time>\d\d/[^\]]{20,30})\] "(?<method>[A-Z]*)[^"\\]*(?:\\.[^"\\]*)*" (?<status>\d{3}) (?<size>\d+|-)'
    time: { field: time, format: clf }
    metrics:
      requests: { help: Requests answered, type: count, by: [status], series: [{ status: 200 }, { status: 503 }] }
      errors: { help: Requests that ended in a server error, type: count, when: { status: '5..' } }
      # A client can send any word as its method, so only the usual ones become labels.
      methods:
        help: Requests with a usual method
        type: count
        when: { method: GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS }
        by: [method]
      sent: { help: Bytes sent, type: sum, value: size, unit: byte, unless: { size: '-' } }
      # This stays at zero until LogFormat ends with the user agent and %D, which is in microseconds.
      latency:
        help: Time taken to answer a request
        type: histogram
        match: '" (?<microseconds>\d+) *$'
        value: microseconds
        scale: 0.000001
        unit: sec
        buckets: [0.005, 0.025, 0.1, 0.25, 1, 2.5, 10]
