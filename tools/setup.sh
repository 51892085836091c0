#!/usr/bin/env bash
# Make .venv with everything that the demo and the tests need. ROS 2 comes from wheels unless one
# is sourced.
set -euo pipefail
cd "$(dirname "$0")/.."

if [ -n "${ROS_DISTRO:-}" ]; then
    # A stock ROS is built against the system's Python, and its cv_bridge against NumPy 1.
    options=(--system-site-packages)
    packages=("numpy<2")
else
    options=()
    packages=(-r tools/ros-wheels.txt)
fi

wanted=$({ echo "${ROS_DISTRO:-wheels}"; cat pyproject.toml tools/ros-wheels.txt tools/setup.sh; } | cksum)
[ "$(cat .venv/installed 2>/dev/null)" = "$wanted" ] && exit 0

echo "Installing into .venv; the first time takes a few minutes." >&2
"${PYTHON:-python3}" -m venv "${options[@]}" .venv
touch .venv/COLCON_IGNORE
.venv/bin/python -m pip install --quiet --no-compile --editable ".[cpu,openvino,train,bench,peers,cluster,dev]" "${packages[@]}"

if [ -z "${ROS_DISTRO:-}" ]; then
    # The wheels name include folders of the machine that built them, which CMake refuses.
    sed -i 's|"/opt/python/[^"]*"|""|' .venv/share/*/cmake/*generator_pyExport.cmake
fi
echo "$wanted" > .venv/installed
