"""The HTML pages. Routes parse and render; the work is done by the modules one level up."""
