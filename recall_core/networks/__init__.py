"""The backbones and the finder: weights in, ONNX out."""
