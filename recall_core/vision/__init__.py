"""Images: files, object proposals, tracks and drawing."""
