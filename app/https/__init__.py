"""HTTPS for a local network, under a certificate authority that the server makes for itself."""
