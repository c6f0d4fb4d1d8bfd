# yaml-language-server: $schema=../../pcp-pipe.schema.json
# pcp pipe run listening
# pcp pipe run connections 443 time-wait
commands:
  listening:
    help: Listening TCP and UDP sockets, and the processes that hold them
    user: nobody
    capabilities: [dac_read_search, sys_ptrace] # To see other users' processes.
    run: [ss, -tulnp]
    allow: { groups: [adm] }
    timeout: 30s

  connections:
    help: TCP connections to or from one port
    user: nobody
    run: [ss, -tn, state, $state, '( sport = :$port or dport = :$port )']
    params:
      port: { type: integer, min: 1, max: 65535 }
      state: { choices: [established, time-wait, close-wait, syn-sent, all], default: established }
    allow: { groups: [adm] }
    timeout: 30s
