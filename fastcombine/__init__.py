"""Combine the outputs of an ensemble of classifiers or regressors, at millions of rows."""

import lazy_loader

__version__ = "0.2.0"

# The public names are listed in __init__.pyi; each is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
