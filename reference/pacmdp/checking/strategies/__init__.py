"""Hypothesis strategies that build small exact instances."""
