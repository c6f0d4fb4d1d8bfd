# yaml-language-server: $schema=../../pcp-pipe.schema.json
# pcp pipe run web_syscalls 1234 network
commands:
  web_syscalls:
    help: System calls of one web server process, for at most 30 seconds
    # As the service's own user, strace can attach to nothing else. Where kernel.yama.ptrace_scope is 1 or 2 it needs
    # [sys_ptrace], which lets a caller watch any process, root's too.
    user: www-data
    capabilities: []
    run: [strace, -f, -tt, -T, -e, 'trace=%$calls', -o, /dev/stdout, -p, $pid]
    params:
      pid: { type: integer, min: 1 }
      calls: { choices: [file, network, desc, process, memory], default: file }
    allow: { groups: [adm] }
    timeout: 30s
    max_running: 2
    overflow: drop # A slow reader must never hold up the traced process.
