"""Tell from a leaf photo which disease a crop has, or which cultivar it is."""
