"""What all nodes stand on: the lifecycle, parameters, workers and the process."""
