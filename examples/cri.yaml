# What containers print on a Kubernetes node, under containerd or CRI-O.
commands:
  pods:
    help: Output of this node's pods
    user: root
    follow: /var/log/pods/*/*/*.log # NAMESPACE_POD_UID/CONTAINER/RESTARTS.log
    unwrap: cri # The rules below see what was printed, with long lines put together again.
    time: { field: time, format: iso8601 }
    fields:
      level: line.match(/\b(DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b/)?.[0] ?? 'none'
      namespace: file.match(/\/pods\/([^_/]+)_/)?.[1]
      container: file.split('/').at(-2)
    metrics:
      messages: { help: Lines printed, type: count, by: [stream, level] }
      by_container: { help: Lines printed by each container, type: count, by: [namespace, container], expire: 1d }
