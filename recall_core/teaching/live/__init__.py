"""Teaching from a running camera: which object is meant, and its views."""
