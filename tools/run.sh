#!/usr/bin/env bash
# Run a command in .venv, with ROS 2 and this package, apart from every other ROS graph.
set -eo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

source "$root/.venv/bin/activate"
if [ -z "${ROS_DISTRO:-}" ]; then
    export AMENT_PREFIX_PATH="$root/.venv" CMAKE_PREFIX_PATH="$root/.venv"
fi
if [ -f "$root/install/local_setup.bash" ]; then
    source "$root/install/local_setup.bash"
fi
export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST ROS_DOMAIN_ID=$((30 + $$ % 70))
# Humble has no discovery range. Its successors warn of the older variable.
if [ "${ROS_DISTRO:-}" = humble ]; then
    export ROS_LOCALHOST_ONLY=1
fi
unset ROS_STATIC_PEERS ROS_DISCOVERY_SERVER
# setup.sh leaves it to Python to compile the few installed modules that get used.
unset PYTHONDONTWRITEBYTECODE

# Where we may, go into a network namespace that has only loopback.
if [ "$1" = --offline ]; then
    shift
    if unshare --net ip link set lo up 2>/dev/null; then
        exec unshare --net bash -c 'ip link set lo up && exec "$@"' - "$@"
    fi
fi
exec "$@"
