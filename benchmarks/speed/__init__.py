"""nearspan and its peers, side by side."""
