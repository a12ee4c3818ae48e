"""Starting a browser on Windows, where its DevTools pipe is two handles that a flag names."""

from __future__ import annotations

import asyncio
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import IO

assert sys.platform == "win32"

from asyncio.windows_utils import PipeHandle, pipe

# Either browser may otherwise start itself again, without the handles.
_STAY = ("--do-not-de-elevate", "--edge-skip-compat-layer-relaunch")


async def start_on_pipe(
    words: Sequence[str], environment: Mapping[str, str], said: IO[bytes], limit: int
) -> tuple[asyncio.subprocess.Process, asyncio.StreamReader, asyncio.WriteTransport]:
    with ExitStack() as theirs, ExitStack() as ours:
        # Only our ends are overlapped. asyncio reads the one that it writes, to notice its end.
        reads, commands = map(PipeHandle, pipe(duplex=True, overlapped=(False, True)))
        answers, writes = map(PipeHandle, pipe(overlapped=(True, False)))
        ours.enter_context(commands)
        ours.enter_context(answers)
        handles = [theirs.enter_context(each).handle for each in (reads, writes)]
        for handle in handles:
            os.set_handle_inheritable(handle, True)
        process = await asyncio.create_subprocess_exec(
            *words,
            *_STAY,
            f"--remote-debugging-io-pipes={handles[0]},{handles[1]}",
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=said,
            startupinfo=subprocess.STARTUPINFO(lpAttributeList={"handle_list": handles}),
        )
        ours.pop_all()
    loop, reader = asyncio.get_running_loop(), asyncio.StreamReader(limit)
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), answers)
    writer, _ = await loop.connect_write_pipe(asyncio.Protocol, commands)
    return process, reader, writer
