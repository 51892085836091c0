"""From published weights to ONNX. A robot with an exported backbone imports none of this."""
