"""The platform as Pulumi components: typed arguments in, typed outputs out.

A name is imported when it is first used, so a program needs only the SDK of its own cloud.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
