"""The command line. It reaches a server through the client, and loads each library only when a command needs it."""
