"""Rationals, enclosures, exact linear algebra, and the thin wrappers around solvers."""
