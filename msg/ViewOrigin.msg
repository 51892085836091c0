# Where a view was taken: of this track, in the frame with this stamp.
builtin_interfaces/Time stamp
uint32 track_id
sensor_msgs/RegionOfInterest box
