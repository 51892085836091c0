# Internal: one feature vector per image.
string backbone
string fingerprint  # features are comparable exactly when their fingerprints are equal
uint32 dimension
Region[] regions    # each image, whole
float32[] values    # per region, `dimension` values
