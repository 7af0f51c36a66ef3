"""The table of named quantities. Each module here that has a QUANTITIES list adds to it."""
