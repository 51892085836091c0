"""Class-incremental learning with repetition: the CLVision 2023 challenge and its finalists."""
