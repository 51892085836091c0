"""What a robot knows, how it answers, and how it is kept."""
