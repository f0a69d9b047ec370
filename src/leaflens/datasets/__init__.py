"""Find, check, group and split labelled photos."""
