# An object that the finder has boxed.
Region region
float32 likelihood  # that it is a whole object, from 0 to 1
