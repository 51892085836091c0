"""Where the objects of a frame are: one finder per crop mode."""
