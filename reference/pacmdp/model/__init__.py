"""Validated, immutable MDPs, policies, reward sets and problems."""
