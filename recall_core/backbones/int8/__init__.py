"""ResNet50 in 8-bit integers, for the CPU. docs/speed.md says why it is made this way."""
