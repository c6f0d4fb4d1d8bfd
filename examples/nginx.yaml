# An nginx access log, in the combined format or one that begins like it.
commands:
  nginx:
    help: Requests to nginx
    user: www-data
    follow: /var/log/nginx/access.log
    # You can paste your own log_format here.
    template: '$remote_addr - $remote_user [$time_local] "$method $path $protocol" $status $body_bytes_sent "$http_referer" "$http_user_agent"'
    time: { field: time_local, format: clf }
    metrics:
      requests: { help: Requests answered, type: count, by: [status], series: [{ status: 200 }, { status: 502 }] }
      errors: { help: Requests that ended in a server error, type: count, when: { status: '5..' } }
      # A client can send any word as its method, so only the usual ones become labels.
      methods:
        help: Requests with a usual method
        type: count
        when: { method: GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS }
        by: [method]
      sent: { help: Bytes of response bodies, type: sum, value: body_bytes_sent, unit: byte }
      # This stays at zero until log_format ends with $request_time.
      latency:
        help: Time taken to answer a request
        type: histogram
        match: '" (?<seconds>\d+\.\d+) *$'
        value: seconds
        unit: sec
        buckets: [0.005, 0.025, 0.1, 0.25, 1, 2.5, 10]
