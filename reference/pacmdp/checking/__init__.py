"""Claims, their strategies, and the runner that gives each a status."""
