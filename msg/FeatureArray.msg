# One feature vector per crop of a frame.
std_msgs/Header header  # the frame's
uint32 image_width
uint32 image_height
bool tracked            # as in CropArray
string backbone
string fingerprint      # features are comparable exactly when their fingerprints are equal
uint32 dimension
Region[] regions
float32[] sharpness     # per region; comparable only between views of one object
float32[] values        # per region, `dimension` values
