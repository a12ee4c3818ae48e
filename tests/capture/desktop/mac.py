"""A stand-in for a Mac, under the real `macos.kit`.

Its constants, and the functions and block-taking methods that it may offer, come from the metadata
in pyobjc's own wheels. How it behaves is our reading of Apple's headers, and proves nothing of a
real Mac.
"""

import re
import runpy
import sys
from contextlib import nullcontext
from pathlib import Path
from types import ModuleType, SimpleNamespace
from unittest.mock import MagicMock, patch

import numpy as np

from tests.support.components import uv

_FOLDERS = {
    "Quartz": ("Quartz/CoreGraphics", "Quartz/CoreVideo"),
    "CoreMedia": ("CoreMedia",),
    "ScreenCaptureKit": ("ScreenCaptureKit",),
    "dispatch": ("dispatch",),
}
_PADDING = 24


def read_metadata(folder):
    """For each module: its constants, its functions, and the selectors that pyobjc describes."""
    wheels = ("Quartz", "CoreMedia", "ScreenCaptureKit", "libdispatch")
    uv(
        *("pip", "install", "--no-deps", "--only-binary", ":all:", "--target", folder),
        *("--python", sys.executable, "--python-platform", "aarch64-apple-darwin"),
        *("--constraints", Path(__file__).parents[3] / ".ci/constraints.txt"),
        *(f"pyobjc-framework-{name}" for name in wheels),
    )
    found = {}
    for module, parts in _FOLDERS.items():
        objc, constants, functions = MagicMock(), {}, {}
        for part in parts:
            with patch.dict(sys.modules, objc=objc):
                given = runpy.run_path(str(folder / part / "_metadata.py"))
            constants |= {name: name for name in re.findall(r"\$(\w+)", given["constants"])}
            constants |= {n: int(v) for n, v in re.findall(r"(\w+)@(-?\d+)\$", given["enums"])}
            constants |= {n: v for n, v in given["misc"].items() if isinstance(v, int)}
            functions |= given.get("functions", {})
        calls = objc.registerMetaDataForSelector.call_args_list
        selectors = {call.args[1].decode().replace(":", "_") for call in calls}
        found[module] = SimpleNamespace(
            constants=constants, functions=functions, selectors=selectors
        )
    return found


class Object:
    def __init_subclass__(cls, protocols=()):
        pass

    @classmethod
    def alloc(cls):
        return cls()

    def init(self):
        return self


class Configuration(Object):
    def __getattr__(self, name):
        if not name.startswith("set"):
            raise AttributeError(name)
        return lambda value: setattr(self, name[3:-1], value)


class Filter(Object):
    def initWithDesktopIndependentWindow_(self, window):
        self.of = window.windowID()
        return self

    def initWithDisplay_excludingWindows_(self, display, windows):
        self.of = display.displayID()
        return self


def error(code):
    return SimpleNamespace(code=lambda: code)


def bounds(x, y, width, height):
    return {"X": x, "Y": y, "Width": width, "Height": height}


class Stream(Object):
    def initWithFilter_configuration_delegate_(self, filter, configuration, delegate):
        self.of, self.wanted, self.delegate = filter.of, configuration, delegate
        return self

    def addStreamOutput_type_sampleHandlerQueue_error_(self, output, kind, queue, _):
        self.output = output
        return True, None

    def startCaptureWithCompletionHandler_(self, handler):
        assert self.mac.is_connected, "CGS_REQUIRE_INIT"
        self.pixels = np.full((self.wanted.Height, self.wanted.Width + _PADDING), 0xBAD, np.uint32)
        self.mac.streams.append(self)
        handler(None)
        self.paint(self.mac.colours[self.of], status="Started")

    def stopCaptureWithCompletionHandler_(self, handler):
        self.mac.streams.remove(self)
        handler(None)

    def paint(self, colour, rows=slice(None), dirty=None, status="Complete"):
        self.pixels = self.pixels.copy()
        self.pixels[rows, : self.wanted.Width] = colour
        self.send(status, self.pixels, dirty)

    def send(self, status, image=None, dirty=None):
        told = {"SCStreamFrameInfoStatus": getattr(self.mac.sck, f"SCFrameStatus{status}")}
        told |= {"SCStreamFrameInfoDirtyRects": dirty} if dirty else {}
        self.output.stream_didOutputSampleBuffer_ofType_(self, (told, image), 0)

    def fail(self, name):
        code = getattr(self.mac.sck, f"SCStreamError{name}")
        self.delegate.stream_didStopWithError_(self, error(code))


class Mac:
    def __init__(self, metadata):
        self.displays = {1: ((0, 0, 160, 100), 2)}
        self.windows = []
        """The topmost first."""
        self.colours = {1: 0x0000FF}
        self.streams = []
        self.is_allowed, self.has_desktop, self.is_connected = True, True, False
        self.questions = 0
        self.modules = {name: ModuleType(name) for name in (*metadata, "objc", "Foundation")}
        for name, known in metadata.items():
            vars(self.modules[name]).update(known.constants)
            for function in known.functions.keys() & dir(self):
                setattr(self.modules[name], function, getattr(self, function))
        self.sck = self.modules["ScreenCaptureKit"]
        self.sck.SCStream = type("SCStream", (Stream,), {"mac": self})
        self.sck.SCStreamConfiguration, self.sck.SCContentFilter = Configuration, Filter
        self.sck.SCShareableContent = self
        self.modules["Foundation"].NSObject = Object
        vars(self.modules["objc"]).update(autorelease_pool=nullcontext, protocolNamed=str)

    def open(self, id, app, colour, rect=(10, 10, 80, 60), layer=0):
        window = {
            "kCGWindowNumber": id,
            "kCGWindowOwnerName": app,
            "kCGWindowBounds": bounds(*rect),
            "kCGWindowLayer": layer,
            "kCGWindowAlpha": 1.0,
            "kCGWindowIsOnscreen": True,
        }
        self.colours[id] = colour
        self.windows.insert(0, window)
        return window

    def getShareableContentWithCompletionHandler_(self, handler):
        if not self.is_allowed:
            return handler(None, error(self.sck.SCStreamErrorUserDeclined))
        displays = [SimpleNamespace(displayID=lambda id=id: id) for id in self.displays]
        ids = [each["kCGWindowNumber"] for each in self.windows]
        windows = [SimpleNamespace(windowID=lambda id=id: id) for id in ids]
        return handler(SimpleNamespace(displays=lambda: displays, windows=lambda: windows), None)

    def CGPreflightScreenCaptureAccess(self):
        return self.is_allowed

    def CGRequestScreenCaptureAccess(self):
        self.questions += 1

    def CGSessionCopyCurrentDictionary(self):
        return {} if self.has_desktop else None

    def CGMainDisplayID(self):
        self.is_connected = True

    def CGGetActiveDisplayList(self, most, ids, count):
        return 0, tuple(self.displays), len(self.displays)

    def CGDisplayCopyDisplayMode(self, id):
        return self.displays[id]

    def CGDisplayModeGetWidth(self, mode):
        return mode[0][2]

    def CGDisplayModeGetPixelWidth(self, mode):
        return mode[0][2] * mode[1]

    def CGDisplayBounds(self, id):
        x, y, width, height = self.displays[id][0]
        size = SimpleNamespace(width=width, height=height)
        return SimpleNamespace(origin=SimpleNamespace(x=x, y=y), size=size)

    def CGWindowListCopyWindowInfo(self, which, relative_to):
        return [each for each in self.windows if each["kCGWindowIsOnscreen"] or not which]

    def CMTimeMake(self, value, scale):
        return value / scale

    def CMSampleBufferGetSampleAttachmentsArray(self, sample, create):
        return [sample[0]]

    def CMSampleBufferGetImageBuffer(self, sample):
        return sample[1]

    def CVPixelBufferGetWidth(self, image):
        return image.shape[1] - _PADDING

    def CVPixelBufferGetHeight(self, image):
        return len(image)

    def CVPixelBufferGetBytesPerRow(self, image):
        return image.strides[0]

    def CVPixelBufferLockBaseAddress(self, image, flags):
        self._locked = bytearray(image.tobytes())
        return 0

    def CVPixelBufferGetBaseAddress(self, image):
        return SimpleNamespace(as_buffer=lambda count: memoryview(self._locked)[:count])

    def CVPixelBufferUnlockBaseAddress(self, image, flags):
        self._locked[:] = bytes(len(self._locked))

    def dispatch_queue_create(self, label, attributes):
        assert isinstance(label, bytes)
