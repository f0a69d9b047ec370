"""From bytes to upright RGB pixels."""
