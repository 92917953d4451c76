"""Pictures and archives, as people really save them."""
