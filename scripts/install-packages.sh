#!/bin/sh
# Installs system packages as root, without starting their services.
#   install-packages.sh apt-get|dnf PACKAGE...
set -eu
manager=$1
shift
export SYSTEMD_OFFLINE=1 DEBIAN_FRONTEND=noninteractive

if [ "$manager" = dnf ]; then exec dnf install -y "$@"; fi

# Debian starts what it installs, unless this program says no.
policy=/usr/sbin/policy-rc.d
if [ ! -e $policy ]; then
    trap 'rm -f $policy' EXIT
    trap 'exit 1' HUP INT TERM
    printf '#!/bin/sh\nexit 101\n' >$policy
    chmod 755 $policy
fi
# One unreachable repository need not be the one that has these packages.
apt-get update -q || true
apt-get install -q -y --no-install-recommends -o DPkg::Lock::Timeout=300 "$@"
