"""The frozen network that turns an image into a feature vector."""
