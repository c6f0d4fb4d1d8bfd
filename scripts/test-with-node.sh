#!/bin/sh
# Runs the tests, and the agent and command line that they start, under another Node.
#   test-with-node.sh NODE_BINARY [TEST_FILE...]
set -eu
if [ $# -eq 0 ] || [ ! -f "$1" ] || [ ! -x "$1" ]; then
    echo 'usage: scripts/test-with-node.sh NODE_BINARY [TEST_FILE...]' >&2
    exit 2
fi
node=$(readlink -f "$1")
shift
cd "$(dirname "$0")/.."
sh scripts/setup.sh

# Only `node` is put first on the PATH: the binary's own folder may hold other programs that tests use.
bin=$(mktemp -d)
trap 'rm -r "$bin"' EXIT
chmod 755 "$bin"
ln -s "$node" "$bin/node"
echo "Node $("$node" --version)"
PATH=$bin:$PATH "$node" node_modules/vitest/vitest.mjs run "$@"
