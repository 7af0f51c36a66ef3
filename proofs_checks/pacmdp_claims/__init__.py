"""The papers' statements as executable claims."""
