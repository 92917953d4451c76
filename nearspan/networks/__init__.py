"""The networks' folder, fetching them, and the engine that runs them."""
