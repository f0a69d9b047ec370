"""The JSON API. Routes parse and answer; the work is done by the modules one level up."""
