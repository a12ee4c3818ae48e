"""Fetching a Piper voice from Hugging Face."""

from __future__ import annotations

import asyncio
import hashlib
import json
import os
import re
from pathlib import Path
from typing import BinaryIO

import httpx

from gapreel.features.narration.local import DEFAULT_VOICE, config_path
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.files import partial_in

_NAME = re.compile(r"(([a-z]{2,3})_[A-Z]{2})-(\w+)-(x_low|low|medium|high)")
_MOST_MODEL_BYTES = 500 * 2**20
_MOST_CONFIG_BYTES = 2**20
_SILENCE_S = 60
_NAMES = f"Take a name, such as {DEFAULT_VOICE}, from huggingface.co/rhasspy/piper-voices."
_RETRY = "Check the network and HF_ENDPOINT in the daemon's environment, and try again."


def _folder_url(voice: str) -> str:
    if not (name := _NAME.fullmatch(voice)):
        raise GapreelError("invalid_request", f"Piper has no voice named like {voice!r}.", _NAMES)
    hub = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
    return f"{hub}/rhasspy/piper-voices/resolve/main/{name[2]}/{name[1]}/{name[3]}/{name[4]}"


async def download(model: Path) -> None:
    """Both files arrive whole, or neither does."""
    url, config = _folder_url(model.stem), config_path(model)
    model.parent.mkdir(parents=True, exist_ok=True)
    with partial_in(model.parent) as scratch:
        scratch.mkdir()
        async with httpx.AsyncClient(follow_redirects=True, timeout=_SILENCE_S) as http:
            with (scratch / config.name).open("w+b") as file:
                await _fetch(http, f"{url}/{config.name}", file, _MOST_CONFIG_BYTES)
                _require_config(file)
            with (scratch / model.name).open("wb") as file:
                await _fetch(http, f"{url}/{model.name}", file, _MOST_MODEL_BYTES)
        for path in (config, model):
            (scratch / path.name).replace(path)


async def _fetch(http: httpx.AsyncClient, url: str, file: BinaryIO, most_bytes: int) -> None:
    name, digest = url.rpartition("/")[2], hashlib.sha256()
    try:
        async with http.stream("GET", url) as answer:
            if answer.status_code == 404:
                raise GapreelError("not_found", f"The hub has no {name}.", _NAMES)
            if not answer.is_success:
                raise _refused(f"The hub answered with HTTP {answer.status_code} for {name}.")
            async for chunk in answer.aiter_bytes():
                digest.update(chunk)
                file.write(chunk)
                if file.tell() > most_bytes:
                    raise _refused(f"{name} is over {most_bytes // 2**20} MB.")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        timed_out = isinstance(error, httpx.TimeoutException)
        raise GapreelError(
            "remote_timeout" if timed_out else "remote_unreachable",
            f"{name} could not be fetched ({type(error).__name__}).",
            _RETRY,
        ) from None
    # The hub gives a large file's SHA-256 as it redirects to its store.
    for hop in answer.history:
        promised = hop.headers.get("x-linked-etag", "").strip('"')
        if len(promised) == 64 and promised != digest.hexdigest():
            raise _refused(f"{name} does not have the SHA-256 that the hub gave for it.")
    file.flush()
    await asyncio.to_thread(os.fsync, file.fileno())


def _require_config(file: BinaryIO) -> None:
    file.seek(0)
    try:
        json.load(file)["phoneme_id_map"]
    except (ValueError, LookupError, TypeError):
        raise _refused("What the hub sent is not a Piper voice.") from None


def _refused(message: str) -> GapreelError:
    return GapreelError("remote_refused", message, _RETRY)
