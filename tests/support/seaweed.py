"""A real S3 store, SeaweedFS, on loopback. `python -m tests.support.seaweed` installs it."""

import secrets
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property

import botocore.session
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.support.agents import agents_folder
from tests.support.components import from_conda_forge, require
from tests.support.install import eventually
from tests.support.serving import free_ports, running

REQUIREMENT = "seaweedfs=4.18"
_PORTS = [
    f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
]


def _prefix():
    return agents_folder().with_name("seaweedfs")


def weed():
    program = _prefix() / "bin" / "weed"
    require(program.exists(), "SeaweedFS", "python -m tests.support.seaweed (needs micromamba)")
    return program


@dataclass
class Store:
    endpoint: str
    key_id: str
    secret: str
    pid: int = 0

    @property
    def env(self):
        return {
            "AWS_ACCESS_KEY_ID": self.key_id,
            "AWS_SECRET_ACCESS_KEY": self.secret,
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    @cached_property
    def s3(self):
        """A client that takes nothing from the user's AWS files or variables."""
        unset = dict.fromkeys(
            ("profile", "config_file", "credentials_file"), (None, None, "", None)
        )
        unset["profile"] = (None, None, None, None)
        return botocore.session.Session(unset).create_client(
            "s3",
            "us-east-1",
            endpoint_url=self.endpoint,
            aws_access_key_id=self.key_id,
            aws_secret_access_key=self.secret,
            config=Config(defaults_mode="legacy", proxies={}, retries={"total_max_attempts": 1}),
        )

    def keys(self, bucket, prefix=""):
        """One for each version and each delete marker."""
        found = self.s3.list_object_versions(Bucket=bucket, Prefix=prefix)
        return [
            each["Key"] for kind in ("Versions", "DeleteMarkers") for each in found.get(kind, ())
        ]


@contextmanager
def seaweed(folder, bucket):
    """Running, with one private bucket that takes uploads."""
    ports = dict(zip(_PORTS, free_ports(len(_PORTS)), strict=True))
    store = Store(f"http://127.0.0.1:{ports['s3.port']}", "tester", secrets.token_hex(20))
    command = [
        *(weed(), "server", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-dir=."),
        *(f"-{name}={port}" for name, port in ports.items()),
        *("-s3.port.iceberg=0", "-master.telemetry=false", "-master.volumeSizeLimitMB=64"),
        *("-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"),
        *("-volume.max=100", "-volume.minFreeSpace=0", "-master.electionTimeout=200ms"),
    ]

    def takes_uploads():
        process.require_alive()
        with suppress(BotoCoreError, ClientError):
            if not store.s3.list_buckets().get("Buckets"):
                store.s3.create_bucket(Bucket=bucket)
            store.s3.put_object(Bucket=bucket, Key="ready", Body=b"ready")
            return store.s3.delete_object(Bucket=bucket, Key="ready")
        return None

    environment = {"HOME": str(folder), **store.env}
    with running(command, folder, environment, folder / "weed.log") as process:
        store.pid = process.pid
        eventually(takes_uploads)
        yield store


if __name__ == "__main__":
    from_conda_forge(REQUIREMENT, _prefix(), "SeaweedFS's `weed`")
