# What the camera node knows of an object, beyond its crop.
Region region
bool has_size
geometry_msgs/Vector3 size  # of what is visible, in metres, along the axes of the optical frame
float32 likelihood          # that it is a whole object, from 0 to 1; 1 in modes that cannot tell
float32 motion              # how much of it has lately moved before a camera at rest, from 0 to 1
