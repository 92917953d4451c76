"""One module for each use of the service. Routes translate; these decide."""
