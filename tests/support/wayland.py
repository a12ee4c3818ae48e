"""A private Wayland desktop: headless mutter, PipeWire and GNOME's own portal, on their own bus."""

import os
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from jeepney import DBusAddress, Properties, new_method_call
from jeepney.bus_messages import message_bus
from jeepney.io.blocking import open_dbus_connection
from jeepney.wrappers import unwrap_msg

from tests.support.components import require, require_program
from tests.support.install import PATIENCE_S, eventually
from tests.support.xserver import running

# No service is started on demand, so the desktop has only what a test gives it.
BUS = """<busconfig><type>session</type><listen>unix:path={}/bus</listen><policy context="default">
<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>"""
REMOTE, CAST = "org.gnome.Mutter.RemoteDesktop", "org.gnome.Mutter.ScreenCast"
LEFT_BUTTON = 0x110


class Session:
    def __init__(self, stack):
        self.stack, self.processes = stack, {}
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="wayland-")))
        self.address = f"unix:path={self.folder}/bus"
        self.caller = {"WAYLAND_DISPLAY": "wayland-0", "DBUS_SESSION_BUS_ADDRESS": self.address}
        """What a program that is started on this desktop inherits from it."""
        self.env = self.caller | {
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            "HOME": str(self.folder),
            "XDG_RUNTIME_DIR": str(self.folder),
            "XDG_CURRENT_DESKTOP": "GNOME",
            "XDG_SESSION_TYPE": "wayland",
            "DBUS_SYSTEM_BUS_ADDRESS": self.address,
            "GSETTINGS_BACKEND": "memory",
            "GSK_RENDERER": "cairo",
            "GTK_A11Y": "none",
        }
        (config := self.folder / "bus.conf").write_text(BUS.format(self.folder))
        command = [require_program("dbus-daemon"), f"--config-file={config}", "--print-address"]
        stack.enter_context(running(command, self.env, subprocess.PIPE)).stdout.readline()
        self.bus = stack.enter_context(closing(open_dbus_connection(self.address, False, 60)))

    def start(self, program, *words, owns=None):
        if not program.startswith("xdg-"):
            path = require_program(program)
        else:
            path = f"/usr/libexec/{program}"
            require(Path(path).exists(), program, "apt-get install xdg-desktop-portal-gnome")
        process = self.stack.enter_context(running([path, *words], self.env))
        self.processes[program] = process
        if owns:
            eventually(lambda: self.ask(message_bus.NameHasOwner(owns))[0])
        return process

    def ask(self, message):
        return unwrap_msg(self.bus.send_and_get_reply(message, timeout=PATIENCE_S))

    def call(self, address, method, signature=None, *body):
        return self.ask(new_method_call(address, method, signature, body))

    @contextmanager
    def mouse(self):
        """The user's: a function that clicks on a point of the screen."""
        (path,) = self.call(service(REMOTE), "CreateSession")
        remote = DBusAddress(path, REMOTE, f"{REMOTE}.Session")
        linked = {"remote-desktop-session-id": self.ask(Properties(remote).get("SessionId"))[0]}
        (path,) = self.call(service(CAST), "CreateSession", "a{sv}", linked)
        cast = DBusAddress(path, CAST, f"{CAST}.Session")
        (stream,) = self.call(cast, "RecordMonitor", "sa{sv}", "", {})
        self.call(remote, "Start")

        def click(x, y):
            self.call(remote, "NotifyPointerMotionAbsolute", "sdd", stream, x, y)
            for is_down in (True, False):
                time.sleep(0.05)
                self.call(remote, "NotifyPointerButton", "ib", LEFT_BUTTON, is_down)

        try:
            yield click
        finally:
            self.call(remote, "Stop")

    def answer(self, waiting, *points):
        """Click these points of the dialog, from its middle, until a future is done."""
        deadline = time.monotonic() + PATIENCE_S
        with self.mouse() as click:
            while not waiting.done():
                assert time.monotonic() < deadline, "the dialog took no answer"
                for x, y in points:
                    click(self.size[0] / 2 + x, self.size[1] / 2 + y)
                time.sleep(0.2)
        return waiting.result()

    @contextmanager
    def window(self, *options):
        """A terminal with no text: a function that paints it in a colour, as 0xRRGGBB."""
        os.mkfifo(pipe := Path(tempfile.mkdtemp(dir=self.folder), "pipe"))
        command = [require_program("foot"), "-ocsd.preferred=none", *options, "cat", pipe]
        with pipe.open("r+b", buffering=0) as screen, running(command, self.env):
            yield lambda colour: screen.write(b"\033[?25l\033]11;#%06x\a" % colour)

    def share(self, waiting):
        return self.answer(waiting, (-60, 26), (210, -128))

    def refuse(self, waiting):
        return self.answer(waiting, (-210, -128))


def service(name):
    return DBusAddress("/" + name.replace(".", "/"), name, name)


@contextmanager
def bare_session():
    """A session bus with nothing on it."""
    with ExitStack() as stack:
        yield Session(stack)


@contextmanager
def wayland_desktop(width, height):
    with bare_session() as session:
        session.size = width, height
        session.start("pipewire")
        eventually((session.folder / "pipewire-0").exists)
        session.start("wireplumber")
        monitor = f"--virtual-monitor={width}x{height}"
        session.start("mutter", "--headless", "--wayland", "--no-x11", monitor, owns=CAST)
        eventually((session.folder / "wayland-0").exists)
        portal = "org.freedesktop.impl.portal"
        session.start("xdg-permission-store", owns=f"{portal}.PermissionStore")
        session.start("xdg-desktop-portal-gnome", owns=f"{portal}.desktop.gnome")
        session.start("xdg-desktop-portal", owns="org.freedesktop.portal.Desktop")
        yield session
