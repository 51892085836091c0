"""What `recall doctor` looks at. These load without NumPy or OpenCV, which may be broken."""
