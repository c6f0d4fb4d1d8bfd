# One JSON document for each run, with a row for each element of an array in it.
commands:
  block_devices:
    help: Disks and partitions, from lsblk
    user: nobody
    run: [lsblk, --json, --bytes, --list, --output, 'NAME,TYPE,SIZE,RO']
    start: { every: 5m }
    multiline: all
    format: json
    each: $blockdevices
    metrics:
      size: { help: Capacity, type: gauge, value: size, unit: byte, by: { device: name, type: type } }
      read_only: { help: 1 if it cannot be written, type: gauge, value: ro, by: { device: name } }
