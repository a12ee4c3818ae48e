"""A voice behind an OpenAI-compatible `/audio/speech`, paid for by the character."""

from __future__ import annotations

import asyncio
import hashlib
import json
import math
import os
import re
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

import httpx

from gapreel.features.narration.engine import LONGEST_LINE_MS, Quote
from gapreel.features.narration.spending import MICRO, Spending
from gapreel.media.sound import read_speech
from gapreel.recording.folder import Folder
from gapreel.storage import in_turn
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.files import write_atomically
from gapreel_sdk.home import Home
from gapreel_sdk.settings import SPEECH_ENDPOINT, SPEECH_MODEL, SPEECH_PRICE

KEY_VARIABLE = "GAPREEL_SPEECH_API_KEY"
LINE_S = 60.0
MOST_BYTES = 8 * 2**20

_CONNECT_S = 10
_CHECK = "Check `narrate.endpoint`, `narrate.model` and `narrate.voice`."
_RETRY = "Try again; the lines that were spoken are not paid for twice."


class _NotSpoken(Exception):
    """The service did no work, so the line costs nothing."""

    def __init__(self, error: GapreelError) -> None:
        self.error = error


class Endpoint:
    """Neither its answers nor httpx's messages are ever quoted: both can repeat the key."""

    kind = "endpoint"
    latin_only = False

    def __init__(self, home: Home, voice: str, permit: Callable[[], Awaitable[None]]) -> None:
        """`permit` is awaited before each payment, and raises to forbid it."""
        self.voice = voice or "alloy"
        self._home = home
        self._permit = permit
        base = SPEECH_ENDPOINT.read(home).rstrip("/").removesuffix("/audio/speech")
        self._url = f"{base}/audio/speech"
        self._model = SPEECH_MODEL.read(home)
        self._price = SPEECH_PRICE.read(home)
        self._spending = Spending(home)
        self.identity: list[object] = [self._url, self._model, self.voice]

    def quote(self, recording_id: str, texts: Sequence[str]) -> Quote:
        return Quote(self._unpaid(recording_id, texts) / MICRO, self._spending.left() / MICRO)

    def require_ready(self, recording_id: str, texts: Sequence[str]) -> None:
        _authorization()
        self._spending.require(self._unpaid(recording_id, texts))

    async def speak(
        self, recording_id: str, texts: Sequence[str], hear: Callable[[bytes], None]
    ) -> None:
        headers = {"Accept-Encoding": "identity", **_authorization()}
        timeout = httpx.Timeout(None, connect=_CONNECT_S)
        async with httpx.AsyncClient(headers=headers, timeout=timeout) as http:
            for text in texts:
                kept = self._kept(recording_id, text)
                if not kept.exists():
                    kept.parent.mkdir(parents=True, exist_ok=True)
                    await in_turn(write_atomically, kept, await self._buy(http, recording_id, text))
                hear(kept.read_bytes())

    def _cost(self, text: str) -> int:
        return math.ceil(len(text) * self._price)

    def _unpaid(self, recording_id: str, texts: Sequence[str]) -> int:
        return sum(self._cost(t) for t in set(texts) if not self._kept(recording_id, t).exists())

    def _kept(self, recording_id: str, text: str) -> Path:
        """In the recording's folder, so that its words are deleted with it."""
        name = hashlib.sha256(json.dumps([*self.identity, text]).encode()).hexdigest()[:32]
        return Folder(self._home.recordings / recording_id).exports / "speech" / f"{name}.s16-24k"

    async def _buy(self, http: httpx.AsyncClient, recording_id: str, text: str) -> bytes:
        await self._permit()
        charge = await in_turn(self._spending.charge, recording_id, len(text), self._cost(text))
        try:
            async with asyncio.timeout(LINE_S):
                return read_speech(await self._post(http, text), LONGEST_LINE_MS)
        except _NotSpoken as refusal:
            await in_turn(self._spending.take_back, charge)
            raise refusal.error from None
        except TimeoutError:
            raise GapreelError(
                "remote_timeout", f"{self._url} did not speak a line in {LINE_S:g} s.", _RETRY
            ) from None
        except httpx.HTTPError:
            raise GapreelError(
                "remote_unreachable", f"{self._url} broke off its answer.", _RETRY
            ) from None
        except ValueError as fault:
            raise GapreelError(
                "remote_refused", f"The answer of {self._url} is {fault}.", _CHECK
            ) from None

    async def _post(self, http: httpx.AsyncClient, text: str) -> bytes:
        asked = {"model": self._model, "voice": self.voice, "input": text, "response_format": "wav"}
        wav = bytearray()
        try:
            async with http.stream("POST", self._url, json=asked) as answer:
                if not answer.is_success:
                    raise _NotSpoken(self._refusal(answer.status_code))
                async for chunk in answer.aiter_raw():
                    wav += chunk
                    if len(wav) > MOST_BYTES:
                        raise ValueError(f"over {MOST_BYTES // 2**20} MB")
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, httpx.InvalidURL):
            advice = "Check `narrate.endpoint`, its certificate and the network."
            error = GapreelError("remote_unreachable", f"{self._url} cannot be reached.", advice)
            raise _NotSpoken(error) from None
        return bytes(wav)

    def _refusal(self, status: int) -> GapreelError:
        if status in (401, 403):
            advice = f"Set {KEY_VARIABLE} to a good key, and restart the daemon with it."
        elif status < 400:
            advice = "Redirects are not followed: set `narrate.endpoint` to the final address."
        else:
            advice = _RETRY if status == 429 or status >= 500 else _CHECK
        return GapreelError("remote_refused", f"{self._url} answered with HTTP {status}.", advice)


def _authorization() -> dict[str, str]:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not re.fullmatch(r"[!-~]*", key):
        raise GapreelError(
            "invalid_request",
            f"{KEY_VARIABLE} holds characters that no key has.",
            "Set it to the key alone, and restart the daemon with it.",
        )
    return {"Authorization": f"Bearer {key}"} if key else {}
