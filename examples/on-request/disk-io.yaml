# yaml-language-server: $schema=../../pcp-pipe.schema.json
# pcp pipe run disk_io dm-0 5
commands:
  disk_io:
    help: Extended I/O statistics for one disk, once a second
    user: nobody
    run: [iostat, -dx, $device, 1, $seconds]
    params:
      device: { help: 'Such as sda or dm-0, or ALL' }
      seconds: { type: integer, min: 1, max: 60, default: 5 }
    allow: { groups: [adm] }
    timeout: 2m
