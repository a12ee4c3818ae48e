"""A video stream of PipeWire's, through the desktop's own libpipewire.

GStreamer would be one more thing to install, and the bindings on PyPI can only be polled.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from typing import Any

import numpy as np
from cffi import FFI

from gapreel.capture.desktop.framing import Rect
from gapreel.capture.desktop.targets import unavailable
from gapreel.capture.desktop.wayland import pods
from gapreel.media.picture import Pixels

LIBRARY = "libpipewire-0.3.so.0"
_AUTOCONNECT, _MAP_BUFFERS, _DONT_RECONNECT = 1, 4, 128
_ERROR, _UNCONNECTED = -1, 0
_CORRUPTED = 1
_LATEST_S = 2.0

_ffi = FFI()
_ffi.cdef("""
    struct chunk { uint32_t offset, size; int32_t stride, flags; };
    struct data { uint32_t type, flags; int64_t fd; uint32_t mapoffset, maxsize;
                  void *data; struct chunk *chunk; };
    struct meta { uint32_t type, size; void *data; };
    struct buffer { uint32_t n_metas, n_datas; struct meta *metas; struct data *datas; };
    struct events {
        uint32_t version;
        void *destroy;
        void (*state_changed)(void *, int, int, const char *);
        void *control_info, *io_changed;
        void (*param_changed)(void *, uint32_t, uint32_t *);
        void (*add_buffer)(void *, void *), (*remove_buffer)(void *, void *);
        void (*process)(void *);
        void *drained;
    };
    void pw_init(void *, void *);
    void *pw_properties_new_string(const char *);
    void *pw_thread_loop_new(const char *, void *);
    void *pw_thread_loop_get_loop(void *);
    int pw_thread_loop_start(void *);
    void pw_thread_loop_lock(void *);
    void pw_thread_loop_unlock(void *);
    void pw_thread_loop_stop(void *);
    void pw_thread_loop_destroy(void *);
    void *pw_context_new(void *, void *, size_t);
    void *pw_context_connect_fd(void *, int, void *, size_t);
    void pw_context_destroy(void *);
    void *pw_stream_new(void *, const char *, void *);
    void pw_stream_add_listener(void *, void *, struct events *, void *);
    int pw_stream_connect(void *, int, uint32_t, int, char **, uint32_t);
    int pw_stream_update_params(void *, char **, uint32_t);
    struct buffer **pw_stream_dequeue_buffer(void *);
    int pw_stream_queue_buffer(void *, struct buffer **);
    void pw_stream_destroy(void *);
""")


@cache
def library() -> Any:
    try:
        loaded: Any = _ffi.dlopen(LIBRARY)
    except OSError as error:
        raise unavailable(
            f"Filming a Wayland session needs PipeWire, and {LIBRARY} cannot be loaded.",
            "Install PipeWire (on Debian, pipewire), or film the terminal instead.",
        ) from error
    loaded.pw_init(_ffi.NULL, _ffi.NULL)
    return loaded


def unpack(memory: Any, stride: int, video: pods.Format, crop: Rect | None) -> Pixels:
    """A copy as BGRA, without the padding of its rows or what lies outside `crop`."""
    (width, height), depth = video.size, len(video.order)
    strides = (stride or width * depth, depth, 1)
    pixels: Pixels = np.ndarray((height, width, depth), np.uint8, memory, strides=strides)
    if part := crop and crop.overlap(Rect(0, 0, width, height)):
        pixels = pixels[part.top : part.top + part.height, part.left : part.left + part.width]
    if video.order in ("BGRx", "BGRA"):
        return pixels.copy()
    return np.ascontiguousarray(pixels[..., [video.order.index(each) for each in "BGRR"]])


class Stream:
    """It takes over `remote`, and calls `show` and `end` from PipeWire's thread."""

    def __init__(
        self,
        remote: int,
        node: int,
        show: Callable[[Pixels, float], None],
        end: Callable[[str], None],
    ) -> None:
        self._pw = pw = library()
        self.may_be_stale = False
        """The desktop had no free buffer, so it may have dropped its latest picture."""
        self._node, self._show, self._end = node, show, end
        self._stream: Any = None
        self._buffers: set[Any] = set()
        self._format: pods.Format | None = None
        self._callbacks = {
            name: _ffi.callback(f"void(void *{takes})", method, onerror=self._failed)
            for name, takes, method in (
                ("state_changed", ", int, int, const char *", self._state_changed),
                ("param_changed", ", uint32_t, uint32_t *", self._param_changed),
                ("add_buffer", ", void *", lambda _, held: self._buffers.add(held)),
                ("remove_buffer", ", void *", lambda _, held: self._buffers.discard(held)),
                ("process", "", self._process),
            )
        }
        self._hook = _ffi.new("void *[8]")
        self._events = _ffi.new("struct events *", self._callbacks)
        with ExitStack() as stack, ExitStack() as unclaimed:
            unclaimed.callback(os.close, remote)
            self._loop = loop = _made(pw.pw_thread_loop_new(b"pipewire", _ffi.NULL))
            stack.callback(pw.pw_thread_loop_destroy, loop)
            # That module would change the priority and the limits of the whole daemon.
            settings = pw.pw_properties_new_string(b"module.rt=false")
            context = _made(pw.pw_context_new(pw.pw_thread_loop_get_loop(loop), settings, 0))
            stack.callback(pw.pw_context_destroy, context)
            unclaimed.pop_all()
            self._core = _made(pw.pw_context_connect_fd(context, remote, _ffi.NULL, 0))
            stack.callback(self._disconnect)
            self._connect()
            _made(pw.pw_thread_loop_start(loop) >= 0)
            stack.callback(pw.pw_thread_loop_stop, loop)
            self._opened = stack.pop_all()

    def close(self) -> None:
        """Keep the stream until then: PipeWire calls into memory that it owns."""
        self._opened.close()

    def refresh(self) -> None:
        """Connect anew, which is the one way to make a desktop send a picture that is no change."""
        self._pw.pw_thread_loop_lock(self._loop)
        try:
            self.may_be_stale = False
            self._disconnect()
            self._connect()
        finally:
            self._pw.pw_thread_loop_unlock(self._loop)

    def _connect(self) -> None:
        pw, flags = self._pw, _AUTOCONNECT | _MAP_BUFFERS | _DONT_RECONNECT
        role = pw.pw_properties_new_string(
            b"media.type=Video media.category=Capture media.role=Screen"
        )
        self._stream = stream = _made(pw.pw_stream_new(self._core, b"Gapreel", role))
        pw.pw_stream_add_listener(stream, self._hook, self._events, _ffi.NULL)
        _made(pw.pw_stream_connect(stream, 0, self._node, flags, *_listed(pods.formats())) >= 0)

    def _disconnect(self) -> None:
        stream, self._stream = self._stream, None
        if stream:
            self._pw.pw_stream_destroy(stream)
        self._buffers.clear()

    def _failed(self, kind: type, *_: object) -> None:
        self._end(f"a picture from PipeWire could not be read ({kind.__name__})")

    def _state_changed(self, _: Any, old: int, new: int, error: Any) -> None:
        if self._stream and new in (_ERROR, _UNCONNECTED):
            said = f" ({_ffi.string(error).decode(errors='replace')})" if error else ""
            self._end(f"the share was ended{said}")

    def _param_changed(self, _: Any, kind: int, pod: Any) -> None:
        if self._stream and kind == pods.FORMAT and pod:
            self._format = pods.read_format(_ffi.buffer(pod, 8 + pod[0])[:])
            self._pw.pw_stream_update_params(self._stream, *_listed(pods.buffers()))

    def _process(self, _: Any) -> None:
        waiting = []
        while held := self._stream and self._pw.pw_stream_dequeue_buffer(self._stream):
            waiting.append(held)
        if waiting:
            self.may_be_stale = len(waiting) >= max(2, len(self._buffers) - 2)
        try:
            for held in reversed(waiting):
                chunk = held[0].datas.chunk
                if self._format and chunk.size and not chunk.flags & _CORRUPTED:
                    self._read(held[0], self._format)
                    break
        finally:
            for held in waiting:
                self._pw.pw_stream_queue_buffer(self._stream, held)

    def _read(self, buffer: Any, video: pods.Format) -> None:
        taken_at, crop, data = time.monotonic(), None, buffer.datas
        for note in buffer.metas[0 : buffer.n_metas]:
            if note.type == pods.CROP:
                crop = Rect(*_ffi.cast("int32_t *", note.data)[0:4])
            elif note.type == pods.HEADER:
                drawn_at = _ffi.cast("int64_t *", note.data)[1] / 1e9
                # Some desktops leave the time out, or count it on a clock of their own.
                if 0 <= taken_at - drawn_at < _LATEST_S:
                    taken_at = drawn_at
        memory = memoryview(_ffi.buffer(data.data, data.maxsize if data.data else 0))
        self._show(unpack(memory[data.chunk.offset :], data.chunk.stride, video, crop), taken_at)


def _listed(params: list[bytes]) -> tuple[list[Any], int]:
    return [_ffi.from_buffer(each) for each in params], len(params)


def _made(thing: Any) -> Any:
    if not thing:
        raise unavailable(
            f"PipeWire could not be set up: {os.strerror(_ffi.errno)}.",
            "Check that it is installed whole and running, or film the terminal instead.",
        )
    return thing
