# Postfix's log. The lines about one message share its queue id, by which `remember` joins them.
commands:
  postfix:
    help: Mail through Postfix
    user: root
    follow: /var/log/mail.log # /var/log/maillog on Red Hat's systems
    match: '^(?<time>\w{3} +\d+ \S+|\S+) \S+ (?<program>[^\s:[]+)\S* (?:(?<id>\w+): (?<event>[\w-]+))?'
    time: { field: time, format: [iso8601, syslog] }
    fields:
      at: time($time, ['iso8601', 'syslog'])
      queued: "$event == 'message-id' ? $at : undefined"
      waited: $at - $queued
    remember: { key: id, fields: [queued], for: 6d } # Postfix gives up on a message after 5 days.
    metrics:
      messages: { help: Lines logged, type: count, by: [program] }
      deliveries:
        help: Attempts to deliver to a recipient
        type: count
        match: ', dsn=[\d.]+, status=(?<status>sent|deferred|bounced) '
        when: { event: to }
        by: [status]
        series: [{ status: deferred }, { status: bounced }]
      rejected: { help: Refusals to take mail, type: count, when: { event: reject } }
      delay:
        help: Time from entering the queue to delivery, for each recipient
        type: histogram
        match: ', dsn=[\d.]+, status=sent '
        when: { event: to }
        value: waited
        unit: sec
        buckets: [1, 10, 60, 600, 3600, 86400]
