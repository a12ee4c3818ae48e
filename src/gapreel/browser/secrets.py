"""`secrets.json`: what the owner has stored for agents to fill in, each for one site."""

from __future__ import annotations

from pathlib import Path
from urllib.parse import urlsplit

from pydantic import BaseModel

from gapreel.consent.sites import covers, site_of, site_pattern
from gapreel.storage import Versioned
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.results import StoredSecret


class _Secret(BaseModel):
    site: str
    value: str


class _File(Versioned):
    format: str = "gapreel-secrets"
    version: int = 1
    secrets: dict[str, _Secret]


class Secrets:
    def __init__(self, path: Path) -> None:
        self._path = path

    def listed(self) -> list[StoredSecret]:
        return [StoredSecret(name=name, site=each.site) for name, each in self._read().items()]

    def store(self, name: str, site: str, value: str, *, replace: bool = False) -> StoredSecret:
        if (site := site_pattern(site)) == "*":
            raise GapreelError(
                "invalid_request", "Any site could read a secret for *.", "Name its own site."
            )
        secrets, new = self._read(), _Secret(site=site, value=value)
        if (old := secrets.get(name, new)) != new and not replace:
            raise GapreelError(
                "already_exists",
                f"A secret named {name} is stored already, for {old.site}.",
                "Choose another name, or give --replace (`replace`) to destroy the old one.",
            )
        _File(secrets=secrets | {name: new}).write(self._path)
        return StoredSecret(name=name, site=site)

    def forget(self, name: str) -> None:
        secrets = self._read()
        self._named(secrets, name)
        del secrets[name]
        _File(secrets=secrets).write(self._path)

    def for_page(self, name: str, url: str) -> str:
        """The value, if the document at `url` is on its site and nobody can listen in."""
        secret, site = self._named(self._read(), name), site_of(url)
        if not site or not covers([secret.site], site):
            raise GapreelError(
                "forbidden",
                f"{name} is for {secret.site}, and the field is on {site or 'no site'}.",
                "Go to that site first.",
            )
        address = urlsplit(url)
        local = address.hostname in ("localhost", "127.0.0.1", "::1") or ":" in site
        if address.scheme != "https" and not local:
            raise GapreelError(
                "forbidden", f"{site} is not being reached over HTTPS.", "Go to its https address."
            )
        return secret.value

    def _named(self, secrets: dict[str, _Secret], name: str) -> _Secret:
        if name not in secrets:
            raise GapreelError(
                "not_found",
                f"There is no stored secret {name!r}.",
                f"Use one of {', '.join(secrets)}." if secrets else "The user has stored none.",
            )
        return secrets[name]

    def _read(self) -> dict[str, _Secret]:
        stored = _File.read(self._path, "store the secrets again")
        return stored.secrets if stored else {}
