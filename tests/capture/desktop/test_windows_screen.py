"""Windows' screens, as far as they can be run elsewhere: over mss's X11 backend."""

from gapreel.capture.desktop.filming import Filming
from gapreel.capture.desktop.framing import ARROW, Pointer
from gapreel.capture.desktop.win32 import screens
from tests.capture.desktop.stage import BLUE, Audience, run
from tests.support.install import eventually
from tests.support.xserver import x_server


def test_a_screen_is_filmed_through_mss_alone_with_an_arrow_for_the_pointer(monkeypatch):
    tip = [40, 30]
    monkeypatch.setattr(screens._Desk, "pointer", lambda _: Pointer(ARROW, *tip))
    with x_server(320, 200) as server:
        monkeypatch.setenv("DISPLAY", server.display)
        run(server, "xsetroot", "-solid", "#0000ff")
        assert [(t.ref, t.width, t.height) for t in screens.list_screens()] == [("1", 320, 200)]
        source, seen = Filming(lambda: screens.open_screen("1")), Audience()
        source.start(seen)
        try:
            assert seen.box_of_all_but(BLUE) == (40, 30, 52, 47)
            tip[:] = 315, 195
            eventually(lambda: seen.box_of_all_but(BLUE) == (315, 195, 319, 199))
        finally:
            source.stop()
