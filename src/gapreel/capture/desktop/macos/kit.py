"""Every call into ScreenCaptureKit and its neighbours, in plain values.

The daemon has no run loop. Nothing here needs one: answers and frames come on dispatch queues.
Our threads have no autorelease pool either, so each call brings its own.
"""

from __future__ import annotations

import logging
import math
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any, NamedTuple

import CoreMedia
import dispatch
import Foundation
import objc
import Quartz
import ScreenCaptureKit as sck

from gapreel.capture.desktop.filming import Gone, Hidden
from gapreel.capture.desktop.framing import Rect
from gapreel.capture.desktop.macos import permission
from gapreel.capture.desktop.macos.frames import Frame, Latest, copy_rows, dirty_rows
from gapreel.capture.desktop.targets import unavailable
from gapreel.capture.source import FRAME_INTERVAL_S
from gapreel.media.picture import Pixels, Size

log = logging.getLogger(__name__)

_ANSWER_S = 3.0
_MOST_DISPLAYS = 32
# One is kept as the latest and one may be being copied. The system draws into the others.
_BUFFERS = 5
_LAST_WORDS = {
    sck.SCStreamErrorUserStopped: "the user stopped the sharing",
    sck.SCStreamErrorUserDeclined: "the Screen Recording permission was taken away",
}


class Display(NamedTuple):
    id: int
    rect: Rect
    """In points, as a window's is."""
    scale: float
    """Pixels to a point."""


class Window(NamedTuple):
    id: int
    rect: Rect
    title: str
    app: str
    is_ordinary: bool
    """Not a menu, the Dock, an overlay or a window that cannot be seen."""


class Subject(NamedTuple):
    is_window: bool
    id: int
    place: Rect
    """In the picture, in pixels."""


def connect() -> None:
    with objc.autorelease_pool():
        if Quartz.CGSessionCopyCurrentDictionary() is None:
            raise unavailable(
                "The daemon was started outside a desktop session, for example over SSH.",
                "Run `gapreel daemon stop`, and try again from a terminal on the Mac's desktop.",
            )
        # Without a first call such as this, making a window's filter aborts the whole process.
        Quartz.CGMainDisplayID()


def obtain_permission() -> None:
    """ScreenCaptureKit has the last word, since CoreGraphics may remember an old refusal."""
    permission.ask()
    with objc.autorelease_pool():
        try:
            _content()
        except Gone:
            raise permission.refusal() from None
        except Hidden as reason:
            raise unavailable(
                f"Nothing can be filmed: {reason}.",
                "Unlock the Mac and answer any question on its screen, then try again.",
            ) from None


def displays() -> list[Display]:
    """The primary first."""
    found = []
    with objc.autorelease_pool():
        _, ids, _ = Quartz.CGGetActiveDisplayList(_MOST_DISPLAYS, None, None)
        for display in ids or ():
            if (mode := Quartz.CGDisplayCopyDisplayMode(display)) is not None:
                scale = Quartz.CGDisplayModeGetPixelWidth(mode) / Quartz.CGDisplayModeGetWidth(mode)
                rect = Rect(*map(round, _sides(Quartz.CGDisplayBounds(display))))
                found.append(Display(display, rect, scale))
    return found


def windows(*, on_screen: bool = True) -> list[Window]:
    """The topmost first, which ScreenCaptureKit's own list does not promise."""
    which = Quartz.kCGWindowListOptionOnScreenOnly if on_screen else Quartz.kCGWindowListOptionAll
    with objc.autorelease_pool():
        return [
            Window(
                int(each[Quartz.kCGWindowNumber]),
                _rect(each[Quartz.kCGWindowBounds]),
                str(each.get(Quartz.kCGWindowName, "")),
                str(each.get(Quartz.kCGWindowOwnerName, "")),
                each[Quartz.kCGWindowLayer] == 0 and each[Quartz.kCGWindowAlpha] > 0,
            )
            for each in Quartz.CGWindowListCopyWindowInfo(which, Quartz.kCGNullWindowID) or ()
        ]


class Stream:
    """Sends a subject's frames to `latest`. Raises `Hidden` or `Gone` if it cannot begin."""

    def __init__(self, subject: Subject, latest: Latest, *, pointer: bool) -> None:
        with objc.autorelease_pool():
            # The stream does not keep its output alive.
            self._output = GapreelStreamOutput.alloc().init()
            self._output.latest = latest
            self._queue = dispatch.dispatch_queue_create(b"gapreel.frames", None)
            self._stream = sck.SCStream.alloc().initWithFilter_configuration_delegate_(
                _filter(subject), _configuration(subject.place.size, pointer), self._output
            )
            is_added, error = self._stream.addStreamOutput_type_sampleHandlerQueue_error_(
                self._output, sck.SCStreamOutputTypeScreen, self._queue, None
            )
            if not is_added:
                raise _trouble(error)
            try:
                _answer(self._stream.startCaptureWithCompletionHandler_)
            except Hidden:
                self.stop()  # It may yet start, too late.
                raise

    def stop(self) -> None:
        with objc.autorelease_pool():
            self._stream.stopCaptureWithCompletionHandler_(self._stopped)

    def _stopped(self, error: Any) -> None:
        """As the handler, it keeps the stream and its output until the last frame is sent."""


class GapreelStreamOutput(
    Foundation.NSObject,  # type: ignore[misc]
    protocols=[objc.protocolNamed("SCStreamOutput"), objc.protocolNamed("SCStreamDelegate")],  # type: ignore[call-arg]
):
    """An Objective-C class's name is global to the process."""

    latest: Latest

    def stream_didOutputSampleBuffer_ofType_(self, stream: Any, sample: Any, kind: int) -> None:
        # An exception that reached the dispatch queue would abort the daemon.
        try:
            with objc.autorelease_pool():
                _receive(sample, self.latest)
        except Exception as error:
            log.exception("A frame could not be read")
            self.latest.lose(Gone(f"capture failed ({type(error).__name__})"), for_good=True)

    def stream_didStopWithError_(self, stream: Any, error: Any) -> None:
        self.latest.lose(_trouble(error), for_good=True)


def _receive(sample: Any, latest: Latest) -> None:
    if not (attachments := CoreMedia.CMSampleBufferGetSampleAttachmentsArray(sample, False)):
        return
    status = attachments[0].get(sck.SCStreamFrameInfoStatus)
    if status in (sck.SCFrameStatusBlank, sck.SCFrameStatusSuspended):
        latest.lose(Hidden("macOS paused the picture"))
    elif status in (sck.SCFrameStatusComplete, sck.SCFrameStatusStarted):
        if (image := CoreMedia.CMSampleBufferGetImageBuffer(sample)) is None:
            return
        size = Size(Quartz.CVPixelBufferGetWidth(image), Quartz.CVPixelBufferGetHeight(image))
        dirty = attachments[0].get(sck.SCStreamFrameInfoDirtyRects) or ()
        latest.put(Frame(size, partial(_grab, sample)), dirty_rows([*map(_rect, dirty)], size))


def _grab(sample: Any, band: Rect) -> Pixels:
    with objc.autorelease_pool():
        image = CoreMedia.CMSampleBufferGetImageBuffer(sample)
        if Quartz.CVPixelBufferLockBaseAddress(image, Quartz.kCVPixelBufferLock_ReadOnly):
            raise Hidden("the picture could not be read")
        try:
            row_bytes = Quartz.CVPixelBufferGetBytesPerRow(image)
            length = row_bytes * Quartz.CVPixelBufferGetHeight(image)
            buffer = Quartz.CVPixelBufferGetBaseAddress(image).as_buffer(length)
            return copy_rows(buffer, row_bytes, band)
        finally:
            Quartz.CVPixelBufferUnlockBaseAddress(image, Quartz.kCVPixelBufferLock_ReadOnly)


def _rect(given: Any) -> Rect:
    """Apple's header promises an NSValue for a dirty rectangle, but a dictionary is what comes."""
    if hasattr(given, "rectValue"):
        x, y, width, height = _sides(given.rectValue())
    else:
        x, y, width, height = (given[key] for key in ("X", "Y", "Width", "Height"))
    if not math.isfinite(x + y):  # CGRectNull
        return Rect(0, 0, 0, 0)
    left, top = math.floor(x), math.floor(y)
    return Rect(left, top, math.ceil(x + width) - left, math.ceil(y + height) - top)


def _sides(rect: Any) -> tuple[float, float, float, float]:
    return rect.origin.x, rect.origin.y, rect.size.width, rect.size.height


def _filter(subject: Subject) -> Any:
    content = _content()
    if subject.is_window:
        for window in content.windows():
            if window.windowID() == subject.id:
                return sck.SCContentFilter.alloc().initWithDesktopIndependentWindow_(window)
    else:
        for display in content.displays():
            if display.displayID() == subject.id:
                return sck.SCContentFilter.alloc().initWithDisplay_excludingWindows_(display, [])
    raise Hidden("macOS does not offer it for filming")


def _configuration(size: Size, pointer: bool) -> Any:
    wanted = sck.SCStreamConfiguration.alloc().init()
    wanted.setWidth_(size.width)
    wanted.setHeight_(size.height)
    wanted.setScalesToFit_(True)
    wanted.setPixelFormat_(Quartz.kCVPixelFormatType_32BGRA)
    # Otherwise the colours are the display's own, which look washed out in a reel.
    wanted.setColorSpaceName_(Quartz.kCGColorSpaceSRGB)
    wanted.setMinimumFrameInterval_(CoreMedia.CMTimeMake(1, round(1 / FRAME_INTERVAL_S)))
    wanted.setQueueDepth_(_BUFFERS)
    wanted.setShowsCursor_(pointer)
    if hasattr(wanted, "setIgnoreShadowsSingleWindow_"):  # From macOS 14.
        wanted.setIgnoreShadowsSingleWindow_(True)
    return wanted


def _content() -> Any:
    return _answer(sck.SCShareableContent.getShareableContentWithCompletionHandler_)[0]


def _answer(call: Callable[[Callable[..., None]], None]) -> list[Any]:
    """What a completion handler is given before its last argument, which is an error or None."""
    outcome: Future[tuple[Any, ...]] = Future()
    call(lambda *given: outcome.set_result(given))
    try:
        *values, error = outcome.result(_ANSWER_S)
    except TimeoutError:
        raise Hidden("ScreenCaptureKit does not answer") from None
    if error is not None:
        raise _trouble(error)
    return values


def _trouble(error: Any) -> Hidden | Gone:
    code = None if error is None else error.code()
    if code in _LAST_WORDS:
        return Gone(_LAST_WORDS[code])
    return Hidden(f"ScreenCaptureKit gave the error {code}")
