"""The keys that sign a store's requests. No metadata address is ever asked for any."""

import os
from collections.abc import Callable
from pathlib import Path
from xml.etree.ElementTree import ParseError

import urllib3
from minio.credentials.credentials import Credentials
from minio.credentials.providers import Provider, StaticProvider, WebIdentityProvider

from searchrun.store.base import StoreError
from searchrun.store.s3_settings import TOKEN_FILE_VARIABLE, S3Settings

TokenSource = Callable[[], str]
"""Gives a fresh web-identity token."""


def token_from_file() -> str:
    """It is read each time, since the kubelet replaces it."""
    if not (path := os.environ.get(TOKEN_FILE_VARIABLE)):
        raise StoreError(f"an STS endpoint needs a token; name its file in {TOKEN_FILE_VARIABLE}")
    try:
        return Path(path).read_text().strip()
    except OSError as error:
        raise StoreError(f"{path}: {error.strerror}") from None


def credentials_for(
    settings: S3Settings, token: TokenSource, pool: urllib3.PoolManager
) -> Provider:
    if settings.access_key and settings.secret_key:
        session = settings.session_token and settings.session_token.get_secret_value()
        keys = (settings.access_key.get_secret_value(), settings.secret_key.get_secret_value())
        return StaticProvider(*keys, session or None)
    return _WebIdentity(
        jwt_provider_func=lambda: {"id_token": token()},
        sts_endpoint=str(settings.sts_endpoint),
        role_arn=settings.role_arn,
        role_session_name="searchrun",
        http_client=pool,
    )


class _WebIdentity(WebIdentityProvider):
    """The library's errors quote the request, and with it the token."""

    def retrieve(self) -> Credentials:
        try:
            return super().retrieve()
        except (ValueError, ParseError):
            cause = "gives no keys for the token; check roleArn, and whom the role trusts"
        except urllib3.exceptions.HTTPError as error:
            cause = f"does not answer ({type(getattr(error, 'reason', error)).__name__})"
        raise StoreError(f"{self._sts_endpoint} {cause}")
