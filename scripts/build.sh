#!/bin/sh
# Installs this checkout's npm packages and builds it, unless that is done already.
set -eu
cd "$(dirname "$0")/.."

if ! node -e 'const [a, b] = process.versions.node.split("."); process.exit(a * 1000 + +b < 20012 ? 1 : 0)' 2>/dev/null; then
    echo 'pcp-pipe needs Node.js 20.12 or later on the PATH. To keep yours under sudo: sudo env "PATH=$PATH" COMMAND' >&2
    exit 1
fi

changed_since_build() {
    [ ! -f dist/.built ] ||
        [ -n "$(find src docs scripts package*.json tsconfig*.json -newer dist/.built 2>/dev/null | head -n 1)" ]
}
if [ -d node_modules ] && ! changed_since_build; then exit 0; fi

# Under sudo, leave nothing in a user's checkout that they cannot replace.
if [ "$(id -u)" = 0 ] && [ "$(stat -c %u .)" != 0 ]; then
    trap 'chown -Rf --reference=. node_modules dist || true' EXIT
fi

if ! npm ls --depth=0 --include=dev >/dev/null 2>&1; then
    echo 'Installing npm packages' >&2
    npm ci --include=dev --ignore-scripts --no-audit --no-fund >&2
fi
echo 'Building' >&2
npm run --silent build >&2
touch dist/.built
