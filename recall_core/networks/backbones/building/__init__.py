"""From published weights to ONNX. A robot with an exported backbone runs none of this."""
