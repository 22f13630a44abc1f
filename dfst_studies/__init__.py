"""The experiments behind the book. Each study's jobs write records to `results/`.

`__init__.pyi` lists the exports, which `dfst_lib` offers too.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
