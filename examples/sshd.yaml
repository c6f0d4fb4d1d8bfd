# Failed and accepted ssh logins. Where sshd logs only to the journal, use sshd-journal.yaml.
commands:
  sshd:
    help: Logins through ssh
    user: root
    follow: /var/log/auth.log # /var/log/secure on Red Hat's systems
    # Anchored, since a client chooses the user name that comes later in the line.
    match: '^(?<time>\w{3} +\d+ \S+|\S+) \S+ (?=(?<program>[^\s:[]+))(?:sshd(?:-session)?\[\d+\]: (?:message repeated (?<times>\d+) times: \[ ?)?(?<event>Failed|Accepted|Invalid) (?<method>\S+))?'
    time: { field: time, format: [iso8601, syslog] }
    each: Array(number($times) ?? 1) # One row for each time that syslog saw the message
    metrics:
      messages: { help: 'Lines logged, by sshd and by the programs that share its log', type: count, by: [program], max_series: 100 }
      # Metrics are public, so none is by user name: people mistype passwords there.
      failures:
        help: Failed attempts to log in
        type: count
        when: { event: Failed }
        by: [method]
        series: [{ method: password }, { method: publickey }]
      logins:
        help: Successful logins
        type: count
        when: { event: Accepted }
        by: [method]
      invalid_users:
        help: Connections that named an account that does not exist
        type: count
        when: { event: Invalid }
