# Which crop a view was taken from: that of this track, in the message of `crops` with this stamp.
builtin_interfaces/Time stamp
uint32 track_id
