"""Policy evaluation from samples (mrpe, Section 5): MR-NaS, its baselines, stopping rules and simulators."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
