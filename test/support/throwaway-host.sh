#!/bin/sh
# Process 1 of a throwaway host, in new namespaces. Arguments are folders to keep in sight. Ends with its stdin.
set -eu
umask 022
[ $$ = 1 ] || { echo 'only throwaway-host.ts may run this' >&2 && exit 1; }

# The layers and the kept folders are gathered in a tmpfs, which borrows /sys until it becomes /run.
mount -n -t tmpfs -o mode=755 tmpfs /sys
n=0
for folder; do
    n=$((n + 1))
    mkdir -p /sys/kept/$n && mount -n --rbind "$folder" /sys/kept/$n
done
# These are often mounts or links into /run, which the overlay would lose.
mkdir -p /sys/layers/etc/upper
cp /etc/resolv.conf /etc/hosts /sys/layers/etc/upper || true
for folder in etc var usr; do
    mkdir -p /sys/layers/$folder/upper /sys/layers/$folder/work
    mount -n -t overlay -o lowerdir=/$folder,upperdir=/sys/layers/$folder/upper,workdir=/sys/layers/$folder/work \
        overlay /$folder
done
mount -n --move /sys /run
n=0
for folder; do
    n=$((n + 1))
    mkdir -p "$folder" && mount -n --rbind /run/kept/$n "$folder"
done

# A new network has its loopback down, and PCP's scripts ping it.
ip link set lo up

# A small pmcd with no pipe agent, whatever this machine has, and patient with a loaded one.
. /etc/pcp.conf
{
    grep -E '^(root|pmcd|linux)[[:space:]]' "$PCP_PMCDCONF_PATH"
    printf '%s\n' '' '# Who may store' '[access]' 'disallow ".*" : store;' 'allow "local:*" : all;'
} >/run/pmcd.conf
cat /run/pmcd.conf >"$PCP_PMCDCONF_PATH"
printf '%s\n' -A '-q 30' '-t 30' >"$PCP_PMCDOPTIONS_PATH"
rm -rf "$PCP_VAR_DIR/pmns/root" "$PCP_VAR_DIR/pipe" "$PCP_PMDAS_DIR"/*/.Need* "$PCP_PMDAS_DIR"/*/runtime \
    "$PCP_PMDAS_DIR/pipe/pipe.conf" "$PCP_SYSCONF_DIR"/pipe.conf.d/* "$PCP_BINADM_DIR/pcp-pipe" \
    /usr/local/bin/pcp-pipe

echo ready
# Waiting on a child keeps this shell reaping orphans.
cat >/dev/null
