"""What methods import only once they run, as it takes torch."""
