"""A clipboard owner that marks its text as KeePassXC does, which xclip cannot."""

import select
import struct
import threading
from contextlib import contextmanager

from tests.capture.desktop.stage import desktop_of

HINT = "x-kde-passwordManagerHint"


@contextmanager
def offering(server, secret):
    """Yields the names of the formats that have been asked for so far."""
    import xcffib
    from xcffib import xproto

    from gapreel.capture.desktop.x11.credentials import connect_as

    x = connect_as(desktop_of(server), lambda: xcffib.connect(server.display))
    names = ("CLIPBOARD", "TARGETS", "UTF8_STRING", HINT)
    atoms = {name: x.core.InternAtom(False, len(name), name).reply().atom for name in names}
    formats = struct.pack("=3I", *(atoms[name] for name in names[1:]))
    answers = {
        atoms["TARGETS"]: ("TARGETS", xproto.Atom.ATOM, 32, formats),
        atoms["UTF8_STRING"]: ("UTF8_STRING", atoms["UTF8_STRING"], 8, secret),
        atoms[HINT]: (HINT, atoms[HINT], 8, b"secret"),
    }
    asked, over = [], threading.Event()

    def answer(request):
        name, kind, bits, data = answers[request.target]
        place = (request.requestor, request.property)
        x.core.ChangeProperty(0, *place, kind, bits, len(data) * 8 // bits, data)
        notice = xproto.SelectionNotifyEvent.synthetic(
            request.time, request.requestor, request.selection, request.target, request.property
        )
        x.core.SendEvent(False, request.requestor, 0, notice.pack())
        x.flush()
        asked.append(name)

    def serve():
        while not over.is_set():
            event = x.poll_for_event()
            if isinstance(event, xproto.SelectionRequestEvent):
                answer(event)
            elif event is None:
                select.select([x.get_file_descriptor()], [], [], 0.02)

    window = x.generate_id()
    x.core.CreateWindow(0, window, x.setup.roots[0].root, 0, 0, 1, 1, 0, 1, 0, 0, [])
    x.core.SetSelectionOwnerChecked(window, atoms["CLIPBOARD"], 0).check()
    thread = threading.Thread(target=serve)
    thread.start()
    try:
        yield asked
    finally:
        over.set()
        thread.join()
        x.disconnect()
