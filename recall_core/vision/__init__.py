"""Images: their files and sources, camera geometry, and drawing."""
