"""T_ε and T*: a float search, then a check of its evidence that shares no code with it."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
