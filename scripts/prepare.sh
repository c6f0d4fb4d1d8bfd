#!/bin/sh
# npm's `prepare` step: builds the package before it is packed, or installed from git.
set -eu
export npm_config_global=false npm_config_location=project

case $PWD in
*/_cacache/tmp/git-clone*) ;;
*) exec sh scripts/build.sh ;;
esac

# For a git URL, this runs twice in a temporary clone: under a second npm, then under the first. A --global leaks
# to the second, which swaps the folder being installed, dependencies and all, for a link to the clone. So the
# first run puts a real folder back, and the second fills it with the dependencies that were lost.
target=$(npm root --global)/pcp-pipe
if [ "$(readlink -f "$target")" = "$(pwd -P)" ]; then
    rm "$target"
    mkdir -p "$target"
    cp package.json package-lock.json "$target"
    touch .repair-global
    exit 0
fi
sh scripts/build.sh
if [ -f .repair-global ]; then
    npm ci --prefix "$target" --omit=dev --ignore-scripts --no-audit --no-fund >&2
    rm "$target/package-lock.json"
fi
