"""The grower's web app and the HTTP API."""
