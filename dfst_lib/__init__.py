"""Differentiable finite-state transducers: learn an algorithm from traces, then prove it.

`__init__.pyi` lists the exports. Each is imported on first use, so `dfst --help` needs no torch.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
