"""botocore's errors in Gapreel's words. Their own text is never passed on: it can quote keys."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager

from botocore import exceptions as boto
from botocore.parsers import ResponseParserError

from gapreel.features.sharing.place import Place
from gapreel_sdk.errors import GapreelError

GIVE_KEYS = (
    "The user has to put keys in an AWS profile and name it in share.profile, or export "
    "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY and run `gapreel daemon stop`: the daemon keeps "
    "the environment that it started in."
)
GIVE_RIGHTS = (
    "The keys need s3:ListBucket, s3:PutObject, s3:GetObject and s3:DeleteObject, and on a "
    "versioned bucket s3:ListBucketVersions and s3:DeleteObjectVersion."
)
CHECK_ADDRESS = "Check share.endpoint, share.region and the network, then try again."
_BAD_KEYS = ("InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken")
_WRONG_REGION = ("AuthorizationHeaderMalformed", "InvalidRegionName")
# botocore follows none of these to another host, since the endpoint is given.
_WRONG_HOST = ("PermanentRedirect", "TemporaryRedirect", "IllegalLocationConstraintException")
_TIMEOUTS = (boto.ConnectTimeoutError, boto.ReadTimeoutError)


def code_of(error: boto.ClientError) -> str:
    code = str(error.response.get("Error", {}).get("Code"))
    is_word = re.fullmatch(r"(?:[A-Z][a-z]+|[A-Z0-9]{1,4}(?![A-Z0-9]{2})){1,10}", code)
    return code if is_word else f"HTTP {status_of(error)}"


def status_of(error: boto.ClientError) -> int:
    return int(error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0))


@contextmanager
def finding_keys(place: Place) -> Iterator[None]:
    """For the making of a client, when whatever goes wrong is in the user's set-up."""
    try:
        yield
    except boto.ProfileNotFound as error:
        lack = f"There is no AWS profile {error.kwargs['profile']!r}."
        raise GapreelError("not_configured", lack, GIVE_KEYS) from None
    except boto.InvalidRegionError:
        raise GapreelError(
            "invalid_request", "The bucket's region is not a region's name.", "Set share.region."
        ) from None
    except boto.ConfigParseError as error:
        raise GapreelError(
            "not_configured",
            f"{error.kwargs['path']} cannot be read as an AWS file.",
            "Mend it, and save it as UTF-8 with no byte order mark.",
        ) from None
    except boto.PartialCredentialsError as error:
        lack = f"The bucket's keys lack {error.kwargs['cred_var']}."
        raise GapreelError("not_configured", lack, GIVE_KEYS) from None
    # A credential process can be missing, or print anything.
    except (boto.BotoCoreError, OSError, RuntimeError, ValueError, AttributeError) as error:
        source = f"the AWS profile {place.profile!r}" if place.profile else "the daemon's set-up"
        raise GapreelError(
            "not_configured",
            f"No keys could be had from {source} ({type(error).__name__}).",
            f"Sign in again if they have expired. {GIVE_KEYS}",
        ) from None


@contextmanager
def asking(place: Place) -> Iterator[None]:
    try:
        yield
    except boto.ClientError as error:
        raise _refused(place, code_of(error), status_of(error)) from None
    except (boto.ConnectionError, boto.HTTPClientError) as error:
        # A stall while a body is being sent comes as a closed connection.
        cause = error.kwargs.get("error")
        stalled = any(isinstance(each, TimeoutError) for each in getattr(cause, "args", ()))
        if stalled or isinstance(error, _TIMEOUTS):
            raise GapreelError(
                "remote_timeout", f"{place.endpoint} did not answer in time.", CHECK_ADDRESS
            ) from None
        if isinstance(error, boto.SSLError):
            raise GapreelError(
                "remote_unreachable",
                f"No secure connection could be made to {place.endpoint}.",
                "Check http or https in share.endpoint; a private authority's certificate goes "
                "in AWS_CA_BUNDLE, or the profile's ca_bundle.",
                "after_fix",
            ) from None
        raise GapreelError(
            "remote_unreachable", f"{place.endpoint} cannot be reached.", CHECK_ADDRESS
        ) from None
    except ResponseParserError:
        raise not_a_store(place) from None
    except boto.BotoCoreError as error:
        raise GapreelError(
            "not_configured",
            f"No request to {place.endpoint} could be made ({type(error).__name__}).",
            "Check the share.* settings and the AWS profile.",
        ) from None


def not_a_store(place: Place) -> GapreelError:
    return GapreelError("remote_refused", f"{place.endpoint} does not answer as S3.", CHECK_ADDRESS)


def _refused(place: Place, code: str, status: int) -> GapreelError:
    said, step = "refused the request", "Check the share.* settings, and the store's own log."
    if code == "NoSuchBucket":
        said, step = f"has no bucket {place.bucket!r}", "Make it, or correct share.bucket."
    elif code in _BAD_KEYS:
        said, step = "does not accept the keys", GIVE_KEYS
    elif code in _WRONG_REGION:
        said, step = "has the bucket in another region", "Set share.region."
    elif code in _WRONG_HOST:
        said = "has the bucket in another region"
        step = "Set share.endpoint and share.region to the bucket's own."
    elif code == "RequestTimeTooSkewed":
        said, step = "disagrees with this machine's clock", "Set the clock."
    elif status in (401, 403):
        said, step = f"denies these keys access to {place.bucket!r}", GIVE_RIGHTS
    retry = "safe" if status >= 500 or status == 429 else None
    return GapreelError("remote_refused", f"{place.endpoint} {said} ({code}).", step, retry)
