"""The problem file: its schema, reading and writing."""
