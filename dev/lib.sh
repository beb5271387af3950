# shellcheck shell=bash
# What the scripts in dev/ share: the environment, messages, locks and the choice of JDK.

set -euo pipefail
# shellcheck source=dev/env.sh
. "$(dirname "${BASH_SOURCE[0]}")/env.sh"

say() { echo "$*" >&2; }

die() {
    say "error: $*"
    exit 1
}

# lock NAME: hold a lock on descriptor 9 until exit.  A daemon must be started with 9>&-.
lock() {
    exec 9>"$PHX_STATE/$1.lock"
    flock 9
}

# require_free_port PORT PURPOSE
require_free_port() {
    if grep -Eqs "^ *[0-9]+: [0-9A-F]+:$(printf %04X "$1") [0-9A-F:]+ 0A " /proc/net/tcp{,6}; then
        die "port $1, for $2, is taken; stop what listens there, or set PHX_PORT to another base"
    fi
}

# Export JAVA_HOME as a JDK 17: the newest that HBase 2.6 supports.
choose_jdk() {
    local home
    for home in "${JAVA_HOME:-}" /usr/lib/jvm/*; do
        if [[ -x $home/bin/javac ]] && grep -qs '^JAVA_VERSION="17[."]' "$home/release"; then
            export JAVA_HOME=$home
            return
        fi
    done
    die "no JDK 17 found; run dev/packages, or set JAVA_HOME to one"
}
