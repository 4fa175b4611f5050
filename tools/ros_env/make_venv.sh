#!/bin/bash
# usage: make_venv.sh VENV ROS
# Makes a virtual environment that can import ROS 2. ROS names the sourced distribution, or is "wheels".
set -euo pipefail
here=$(dirname "$(realpath "$0")") venv=$1 ros=$2 python=${PYTHON:-python3}

fail() { echo "$*" >&2; exit 1; }
pip_install() { "$venv/bin/python" -m pip install --quiet "$@"; }

# The wheels and a sourced ROS 2 would load each other's libraries.
if [ -f "$venv/ros" ] && [ "$(cat "$venv/ros")" != "$ros" ]; then
    fail "$venv was made for ROS 2 from '$(cat "$venv/ros")', but this shell has '$ros'. Delete $venv and run again."
fi

if [ "$ros" = wheels ]; then
    command -v "${CXX:-c++}" > /dev/null ||
        fail "No ROS 2 is sourced, and building its messages needs a C++ compiler: apt install g++ python3-dev"
    options=()
else
    "$python" -c 'import rclpy, diagnostic_msgs, tf2_msgs, vision_msgs, visualization_msgs' 2> /dev/null ||
        fail "ROS 2 $ros is sourced, but $python cannot import rclpy or the messages. Run" \
            "'rosdep install --from-paths . --ignore-src', or name ROS's interpreter: make PYTHON=/usr/bin/python3"
    options=(--system-site-packages)
fi

echo "Setting up $venv with ROS 2 from $ros. This takes a few minutes, once."
"$python" -m venv "${options[@]}" "$venv"
echo "$ros" > "$venv/ros"
touch "$venv/COLCON_IGNORE"
pip_install --upgrade pip
"$venv/bin/python" "$here/constraints.py" > "$venv/constraints.txt"

if [ "$ros" = wheels ]; then
    pip_install --constraint "$venv/constraints.txt" --requirement "$here/requirements.txt"
    bash "$here/build_messages.sh" "$venv"
    # ROS's lark-parser and spconv's lark own the same folder, and only the newer serves both.
    pip_install --force-reinstall --no-deps lark
fi
