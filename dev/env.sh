# shellcheck shell=bash
# Where the local servers keep their files, and how to reach them.  Source it from bash:
#     . dev/env.sh
# PHX_STATE, PHX_PORT, PHX_CLUSTER, PHX_SANITIZE and PG_CONFIG are the inputs.  The rest is
# derived from them each time, so sourcing again after changing one is safe.

export PHX_ROOT PHX_STATE
PHX_ROOT=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
PHX_STATE=$(realpath -ms "${PHX_STATE:-/var/tmp/phx_fdw-$UID}")

# We run programs from this directory, and anyone can create its default name before we do.
# Others may pass through it, since root runs PostgreSQL as another user.
[[ -e $PHX_STATE || -L $PHX_STATE ]] || install -d -m 711 "$PHX_STATE" || return 1
if [[ ! -d $PHX_STATE || ! -O $PHX_STATE || $(stat -c %u "$PHX_STATE") != "$EUID" ]]; then
    echo "error: $PHX_STATE is not a directory of your own; set PHX_STATE to another" >&2
    return 1
fi

# We use up to 80 ports, below those that Linux hands to outgoing connections.
export PHX_PORT=${PHX_PORT:-24100}
if [[ ! $PHX_PORT =~ ^[1-9][0-9]{3,4}$ ]] || ((PHX_PORT < 1024 || PHX_PORT > 32680)); then
    echo "error: PHX_PORT must be a number from 1024 to 32680, not \"$PHX_PORT\"" >&2
    return 1
fi

# Namespace mapping, security and the lack of Phoenix are properties of a whole cluster.
export PHX_CLUSTER=${PHX_CLUSTER:-phoenix}
case $PHX_CLUSTER in
phoenix) export PHX_HBASE_DIR=$PHX_STATE/hbase PHX_HBASE_PORT=$PHX_PORT ;;
namespaces) export PHX_HBASE_DIR=$PHX_STATE/hbase-namespaces PHX_HBASE_PORT=$((PHX_PORT + 10)) ;;
plain) export PHX_HBASE_DIR=$PHX_STATE/hbase-plain PHX_HBASE_PORT=$((PHX_PORT + 20)) ;;
secure) export PHX_HBASE_DIR=$PHX_STATE/hbase-secure PHX_HBASE_PORT=$((PHX_PORT + 40)) ;;
faults) export PHX_HBASE_DIR=$PHX_STATE/hbase-faults PHX_HBASE_PORT=$((PHX_PORT + 60)) ;;
*)
    echo "error: PHX_CLUSTER must be phoenix, namespaces, plain, secure or faults, not \"$PHX_CLUSTER\"" >&2
    return 1
    ;;
esac
export PHX_ZOOKEEPER=localhost:$PHX_HBASE_PORT
export PHX_MASTERS=localhost:$((PHX_HBASE_PORT + 1))
export PHX_AGENT_PORT=$((PHX_HBASE_PORT + 4))

# Each major version of PostgreSQL has its own directory and port.
export PG_CONFIG=${PG_CONFIG:-/usr/bin/pg_config}
[[ $PG_CONFIG != */* ]] || PG_CONFIG=$(realpath -ms "$PG_CONFIG")
unset PHX_PG_DIR
if [[ $("$PG_CONFIG" --version 2>/dev/null) =~ ^PostgreSQL\ ([0-9]+) ]]; then
    export PHX_PG_DIR=$PHX_STATE/postgres/${BASH_REMATCH[1]}
    export PGPORT=$((PHX_PORT + 20 + BASH_REMATCH[1]))
    if [[ ${PHX_SANITIZE:-} ]]; then PHX_PG_DIR+=-sanitized PGPORT=$((PHX_PORT + 30)); fi
    export PGHOST=$PHX_PG_DIR/run PGUSER=postgres
    # These would win over PGHOST and lead to some other server.
    unset PGHOSTADDR PGSERVICE
    [[ $PATH == "$PHX_PG_DIR/bin:"* ]] || export PATH=$PHX_PG_DIR/bin:$PATH
fi
