"""Reward-free and reward-agnostic exploration: Algorithms 1, 2, 3 and 5 of Ridel & Cohen, and baselines."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
