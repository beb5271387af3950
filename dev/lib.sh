# shellcheck shell=bash
# What the scripts in dev/ share: the environment, messages, locks and JVMs.

set -euo pipefail
# shellcheck source=dev/env.sh
. "$(dirname "${BASH_SOURCE[0]}")/env.sh"

# Other versions of HBase and Phoenix have a project file each.
export PHX_POM=$PHX_ROOT/dev/cluster/${PHX_VERSIONS:-pom}.xml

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

port_is_taken() {
    grep -Eqs "^ *[0-9]+: [0-9A-F]+:$(printf %04X "$1") [0-9A-F:]+ 0A " /proc/net/tcp{,6}
}

# require_free_port PORT PURPOSE
require_free_port() {
    # A large JVM keeps its ports for a moment after it has ended.
    if port_is_taken "$1"; then sleep 3; fi
    if port_is_taken "$1"; then
        die "port $1, for $2, is taken; stop what listens there, or set PHX_PORT to another base"
    fi
}

# jvm_running DIRECTORY: sets pid.  A pid outlives its process and may be reused, so look for
# -Dphx.dir=DIRECTORY on its command.
jvm_running() {
    pid=$(cat "$1/pid" 2>/dev/null) && grep -qszFx -e "-Dphx.dir=$1" "/proc/$pid/cmdline"
}

# stop_jvm DIRECTORY NAME SECONDS: use force if it takes longer than that.
stop_jvm() {
    local tenths=0
    if jvm_running "$1"; then
        say "Stopping $2"
        kill "$pid"
        while jvm_running "$1"; do
            ((tenths++ != 10 * $3)) || kill -KILL "$pid" 2>/dev/null || true
            sleep 0.1
        done
    fi
    rm -f "$1/pid"
}

# The id of the user who runs PostgreSQL, which refuses to run as root.
postgres_owner() {
    if ((EUID != 0)); then echo "$EUID"; else id -u postgres 2>/dev/null || id -u nobody; fi
}

# provide_venv REQUIREMENTS DIRECTORY
provide_venv() {
    cmp -s "$1" "$2/requirements.txt" && return
    say "Installing ${1#"$PHX_ROOT"/} into $2"
    /usr/bin/python3 -m venv --clear --system-site-packages "$2" &&
        "$2/bin/pip" install --quiet --requirement "$1" &&
        cp "$1" "$2/requirements.txt"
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
