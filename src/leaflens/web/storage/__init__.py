"""Where accounts, scans and photos are kept."""
