# yaml-language-server: $schema=../../pcp-pipe.schema.json
# pcp pipe run capture eth0 443 > dump.pcap
commands:
  capture:
    help: Packets to or from one port, as a pcap file
    user: nobody
    capabilities: [net_raw]
    limits: { memory: 512m, cpu: 30s, nice: 10 }
    run: [tcpdump, -nU, -i, $interface, -c, $packets, -w, '-', port, $port]
    params:
      interface: { help: 'Such as eth0, lo or any' }
      port: { type: integer, min: 1, max: 65535 }
      packets: { type: integer, min: 1, max: 100000, default: 1000 }
    allow: { groups: [adm] }
    timeout: 5m
    max_running: 2
