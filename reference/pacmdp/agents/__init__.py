"""Algorithms that interact with an MDP: `evaluation` for mrpe, `exploration` for rfe."""
