"""From what the robot was shown to what a learner is given."""
