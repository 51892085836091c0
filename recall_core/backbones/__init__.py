"""The frozen network that turns an image into a feature vector."""

import os

# Unless told before they load, both report to their makers, and ONNX Runtime keeps a device id.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
