"""The frozen network that turns an image into a feature vector."""

import os

# Unless told before it loads, the hub's client reports to its makers.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
