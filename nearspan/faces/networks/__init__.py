"""The learned detector and encoder: their folder, their graphs, and how each is run."""
