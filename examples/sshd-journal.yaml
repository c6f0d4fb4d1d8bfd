# Failed and accepted ssh logins, on a host where sshd logs only to the journal.
commands:
  sshd_journal:
    help: Logins through ssh
    user: root # Or any member of the group systemd-journal
    journal: { identifier: [sshd, sshd-session] }
    # Anchored, since a client chooses the user name that comes later in the line.
    match: '^(?<event>Failed|Accepted|Invalid) (?<method>\S+)'
    if: $_UID == '0' # Anyone can log under sshd's name, but the journal knows who did.
    metrics:
      # Metrics are public, so none is by user name: people mistype passwords there.
      failures:
        help: Failed attempts to log in
        type: count
        when: { event: Failed }
        by: [method]
        series: [{ method: password }, { method: publickey }]
      logins: { help: Successful logins, type: count, when: { event: Accepted }, by: [method] }
      invalid_users:
        help: Connections that named an account that does not exist
        type: count
        when: { event: Invalid }
