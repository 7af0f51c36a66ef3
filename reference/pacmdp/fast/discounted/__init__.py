"""Russo & Pacchiano's definitions in float64."""
