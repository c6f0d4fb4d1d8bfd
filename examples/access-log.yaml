# Requests, errors and response sizes from an nginx or Apache access log, in the common or combined format.
# Latency is measured too once each line ends with nginx's $request_time.
commands:
  web:
    help: The web server's access log
    user: www-data # On Debian, Apache's logs need root or a member of the group adm.
    follow: /var/log/nginx/access.log
    match: '\[(?<time>[^\]]+)\] "(?:(?<method>[A-Z][A-Z-]*) )?[^"\\]*(?:\\.[^"\\]*)*" (?<status>\d{3}) (?<size>\d+|-)'
    fields:
      method: $method ?? '-' # A request that is empty, or not HTTP, has none.
    time: { field: time, format: clf }
    metrics:
      requests:
        help: Requests answered
        type: count
        by: [method, status]
        series: [{ method: GET, status: 200 }, { method: GET, status: 503 }]
      errors:
        help: Requests that ended in a server error
        type: count
        when: { status: '5..' }
      sent:
        help: Bytes of response bodies
        type: sum
        value: size
        unit: byte
        unless: { size: '-' }
      latency:
        help: Time taken to answer a request
        type: histogram
        match: '" (?<seconds>\d+\.\d+) *$'
        value: seconds
        unit: sec
        buckets: [0.005, 0.025, 0.1, 0.25, 1, 2.5, 10]
