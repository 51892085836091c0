"""Runs any ONNX network on the best device that works."""

import os

# Unless told before it loads, ONNX Runtime reports to its makers and keeps a device id.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
