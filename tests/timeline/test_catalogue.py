"""The catalogue of token shapes is dropped by one thread while others may be loading it."""

import threading

from gapreel.timeline.secrets import catalogue


def test_a_scanner_that_is_forgotten_as_it_is_loaded_is_still_given(monkeypatch):
    class ForgetsOnLeaving:
        def __enter__(self):
            pass

        def __exit__(self, *_):
            catalogue.forget()

    with monkeypatch.context() as patch:
        patch.setattr(catalogue, "_loading", ForgetsOnLeaving())
        assert not list(catalogue.load().scan(b"plain words"))


def test_forgetting_does_not_hold_the_event_loop_up_while_rules_are_compiled():
    with catalogue._loading:
        (thread := threading.Thread(target=catalogue.forget)).start()
        thread.join(30)
        assert not thread.is_alive()
