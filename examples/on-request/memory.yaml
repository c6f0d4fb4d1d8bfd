# yaml-language-server: $schema=../../pcp-pipe.schema.json
# pcp pipe run memory 10
commands:
  memory:
    help: Memory, swap and CPU activity, once a second
    user: nobody
    run: [vmstat, -w, 1, $seconds]
    params:
      seconds: { type: integer, min: 1, max: 300, default: 5 }
    allow: everyone
