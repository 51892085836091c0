# The threshold that is kept with the model. It goes over the classifier's `known_threshold`.
bool saved  # false if there is none
float64 threshold
