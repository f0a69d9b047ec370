"""Putting the app on a network: addresses, certificates and the server process."""
