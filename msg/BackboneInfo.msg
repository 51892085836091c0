# Internal: the backbone that the feature node runs.
string name
string fingerprint
uint32 dimension
uint32 image_size  # the side of the square that it sees, in pixels
