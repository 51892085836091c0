"""One way each to read a photo, a video and an annotation file; cutting and drawing."""
