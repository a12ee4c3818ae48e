"""Where the program starts. A hook, which an agent waits for at every call, has its own way in."""

import sys


def main() -> None:
    words = sys.argv[1:]
    if words[:1] == ["hook"] and "--help" not in words:
        from gapreel.cli.hook import run_hook

        run_hook(words[1:])
        return
    import atexit
    import gc

    # Imports make only objects that stay. Collecting among them, as they load and again at exit,
    # would take a quarter of a short verb's time. It goes on again once the verb has been loaded.
    gc.disable()
    atexit.register(gc.freeze)
    from gapreel.cli.main import main as verbs

    verbs()
