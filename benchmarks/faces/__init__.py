"""Photos and video, with the face networks."""
