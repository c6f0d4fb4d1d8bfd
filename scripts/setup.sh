#!/bin/sh
# Makes a fresh machine ready: PCP, the npm packages and the build. Quick when all is in place.
#   setup.sh [GROUP...]    also installs what these need: optional (tests), bench, packages, fleet
set -eu
scripts=$(dirname "$0")

# Any one of a row's programs or files shows that its package is there. A dash means there is no package.
needs() {
    cat <<'TABLE'
base      pmval                         pcp                 pcp
base      setpriv                       util-linux          util-linux
base      vmstat                        procps              procps-ng
base      ip                            iproute2            iproute
optional  iostat                        sysstat             sysstat
optional  strace                        strace              strace
optional  perf                          linux-perf          perf
optional  gcc                           gcc                 gcc
optional  /usr/include/stdio.h          libc6-dev           glibc-devel
optional  man                           man-db              man-db
optional  git                           git                 git
optional  script                        bsdutils            util-linux-script
optional  bindfs                        bindfs              bindfs
optional  logrotate                     logrotate           logrotate
optional  tcpdump                       tcpdump             tcpdump
optional  saslpasswd2                   sasl2-bin           cyrus-sasl
optional  /usr/lib64/sasl2/libscram.so,/usr/lib/*/sasl2/libscram.so  libsasl2-modules  cyrus-sasl-scram
optional  sudo                          sudo                sudo
optional  curl                          curl                curl
optional  service                       init-system-helpers initscripts-service
optional  /usr/lib/nagios/plugins/check_disk  monitoring-plugins-basic  -
optional  nginx                         nginx-light         nginx
optional  journalctl                    systemd             systemd
optional  perl:PCP::MMV                 libpcp-mmv-perl     perl-PCP-MMV
bench     mtail                         mtail               -
bench     gcc                           gcc                 gcc
bench     /usr/include/stdio.h          libc6-dev           glibc-devel
bench     /usr/include/pcp/pmapi.h      libpcp3-dev         pcp-libs-devel
bench     /usr/include/pcp/mmv_stats.h  libpcp-mmv1-dev     pcp-libs-devel
bench     /usr/include/pcp/import.h     libpcp-import1-dev  pcp-libs-devel
bench     perl:PCP::MMV                 libpcp-mmv-perl     perl-PCP-MMV
bench     python:pcp                    python3-pcp         python3-pcp
packages  dpkg-deb                      dpkg                dpkg
packages  rpmbuild                      rpm                 rpm-build
fleet     valkey-server,redis-server    redis-server        valkey
fleet     prometheus                    prometheus          golang-github-prometheus
TABLE
}

present() {
    for sign in $(echo "$1" | tr , ' '); do
        case $sign in
        /*) [ -e "$sign" ] ;;
        perl:*) perl "-M${sign#perl:}" -e 1 ;;
        python:*) /usr/bin/python3 -c "import ${sign#python:}" ;;
        *) PATH=$PATH:/usr/sbin:/sbin command -v "$sign" ;;
        esac >/dev/null 2>&1 && return
    done
    return 1
}

missing_packages() {
    needs | while read -r group signs debian fedora; do
        case " base $* " in *" $group "*) ;; *) continue ;; esac
        if [ "$manager" = dnf ]; then package=$fedora; else package=$debian; fi
        [ "$package" = - ] || present "$signs" || echo "$package"
    done | sort -u | xargs
}

for group; do
    needs | grep -q "^$group " || { echo "setup.sh: no group is named '$group'" >&2 && exit 2; }
done

manager=
present dnf && manager=dnf
present apt-get && manager=apt-get
packages=$(missing_packages "$@")

if [ -z "$packages" ]; then
    :
elif [ -z "$manager" ]; then
    echo "Install these with your system's package manager, then try again: $packages" >&2
    exit 1
elif [ "$(id -u)" = 0 ]; then
    sh "$scripts/install-packages.sh" $manager $packages >&2
elif sudo -n true 2>/dev/null; then
    sudo -n sh "$scripts/install-packages.sh" $manager $packages >&2
else
    printf 'Some system packages are missing. Run this, then try again:\n\n    sudo %s\n' "$manager install $packages" >&2
    exit 1
fi

exec sh "$scripts/build.sh"
