name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  wheels:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: sudo apt-get update && sudo apt-get install -y strace fontconfig fonts-wqy-microhei
      - run: make test
        env:
          PIP_NO_CACHE_DIR: "1"

  jazzy:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    container: ros:jazzy
    defaults:
      run:
        shell: bash
    env:
      PIP_NO_CACHE_DIR: "1"
      # Tests that need tf2, vision_msgs, launch or cv_bridge skip elsewhere. Here they must run.
      RECALL_REQUIRE_STOCK_ROS: "1"
    steps:
      - uses: actions/checkout@v4
      - name: Follow the README's robot instructions, then test what they installed
        run: |
          apt-get update && apt-get install -y sudo && rosdep update
          mkdir -p ~/ros2_ws/src && cp -r . ~/ros2_ws/src/recall_ros
          awk '/The Jazzy workflow runs/ { on = 1; next }
               on && /^```/ { if (++fences == 4) exit; next }
               on' README.md > /tmp/instructions.sh
          source /tmp/instructions.sh
          pip install "numpy<2" "./src/recall_ros[openvino,bench,peers,cluster,dev]"
          cd src/recall_ros
          python tools/cache_backbone.py --for-tests
          python -m pytest
