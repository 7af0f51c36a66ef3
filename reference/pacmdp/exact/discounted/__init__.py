"""Russo & Pacchiano's definitions, as printed."""
