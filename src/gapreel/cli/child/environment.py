"""The environment as the caller gave it."""

import os
from contextlib import suppress

_PYTHONS_OWN_LOCALES = ("C.UTF-8", "C.utf8", "UTF-8")


def callers_environment() -> dict[str, str]:
    """In the C locale, Python overwrites LC_CTYPE as it starts. The system keeps the original."""
    environment = dict(os.environ)
    if environment.get("LC_CTYPE") in _PYTHONS_OWN_LOCALES:
        import psutil

        # Only this variable, because psutil changes the line ends within a value.
        with suppress(psutil.Error, OSError):
            if (given := psutil.Process().environ().get("LC_CTYPE")) is None:
                del environment["LC_CTYPE"]
            else:
                environment["LC_CTYPE"] = given
    return environment
