"""Reading video, and following faces through it."""
