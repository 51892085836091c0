# One known object, as it was last seen.
uint32 id  # stays while it is remembered, under whichever track
string name
float32 score
builtin_interfaces/Time last_seen  # the stamp of the newest frame that showed it
uint32 track_id                    # in that frame
bool has_pose
geometry_msgs/PoseStamped pose  # as in Find; older than last_seen if depth or a transform was missing
bool has_size
geometry_msgs/Vector3 size      # of what was visible, in metres, along the axes of the pose
string child_frame_id           # its TF frame; empty unless those are published
