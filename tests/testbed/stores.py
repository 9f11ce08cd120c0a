"""S3 servers on loopback."""

import json
import secrets

import trustme
from minio import Minio as Client
from minio import MinioAdmin
from minio.credentials import AssumeRoleProvider, StaticProvider

from searchrun.store.base import StoreError
from searchrun.store.s3 import S3Store
from searchrun.store.s3_settings import S3Settings
from tests.testbed.processes import eventually, free_port
from tests.testbed.programs import SEAWEEDFS, fetch


class Minio:
    def __init__(self, processes, tls=False):
        self._address, self._password = f"127.0.0.1:{free_port()}", secrets.token_hex(16)
        home = processes.folder / f"minio-{self._address.partition(':')[2]}"
        (home / "drive/searchrun").mkdir(parents=True)
        self.settings = S3Settings(
            endpoint=f"{'https' if tls else 'http'}://{self._address}",
            bucket="searchrun",
            access_key="tests",
            secret_key=self._password,
            ca=_issue_certificate(home / ".minio/certs") if tls else None,
        )
        environment = {"MINIO_ROOT_USER": "tests", "MINIO_ROOT_PASSWORD": self._password}
        environment |= {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "HOME": str(home)}
        command = (fetch() / "minio", "server", home / "drive")
        self.server = processes.start(home.name, *command, address=self._address, env=environment)
        _await_writes(self.settings)

    def secret(self, name, **changes):
        keys = {"endpoint": self.settings.endpoint, "bucket": self.settings.bucket}
        keys |= {"accessKey": "tests", "secretKey": self._password, **changes}
        return {
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"name": name},
            "stringData": keys,
        }

    def temporary_keys(self):
        """From MinIO's own token service. They work only with their session token."""
        return AssumeRoleProvider(
            sts_endpoint=self.settings.endpoint, access_key="tests", secret_key=self._password
        ).retrieve()

    def user_who_may(self, *actions):
        """The settings of a new user with just these rights."""
        statement = {"Effect": "Allow", "Action": actions, "Resource": ["arn:aws:s3:::*"]}
        name, admin = secrets.token_hex(8), self._admin()
        admin.policy_add(
            policy_name=name, policy={"Version": "2012-10-17", "Statement": [statement]}
        )
        admin.user_add(access_key=name, secret_key=self._password)
        admin.policy_set(policy_name=name, user=name)
        return S3Settings(**dict(self.settings) | {"access_key": name})

    def _admin(self):
        credentials = StaticProvider("tests", self._password)
        return MinioAdmin(endpoint=self._address, credentials=credentials, secure=False)

    def limit_bucket(self, size):
        """To this many bytes; 0 lifts the limit."""
        self._admin().bucket_quota_set(bucket="searchrun", size=size)


def _issue_certificate(folder):
    folder.mkdir(parents=True)
    authority = trustme.CA()
    leaf = authority.issue_cert("127.0.0.1")
    leaf.cert_chain_pems[0].write_to_path(folder / "public.crt")
    leaf.private_key_pem.write_to_path(folder / "private.key")
    return authority.cert_pem.bytes().decode()


def _await_writes(settings):
    store = S3Store(settings, retries=0)
    eventually(lambda: store.put("ready", b"yes") or True, tolerate=StoreError)


def start_seaweedfs(processes):
    (folder := processes.folder / "seaweedfs").mkdir()
    keys = {"accessKey": "tests", "secretKey": secrets.token_hex(16)}
    user = {"name": "tests", "credentials": [keys], "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [user]}))
    parts = ("master", "volume", "filer", "s3")
    ports = {f"{part}.port{kind}": free_port() for part in parts for kind in ("", ".grpc")}
    processes.start(
        "seaweedfs",
        *(fetch(SEAWEEDFS) / "weed", "server", "-s3", f"-dir={folder}", "-ip=127.0.0.1"),
        *("-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.volumeSizeLimitMB=64"),
        *("-master.peers=none", "-s3.port.iceberg=0", f"-s3.config={folder / 's3.json'}"),
        *(f"-{name}={port}" for name, port in ports.items()),
    )
    address = f"127.0.0.1:{ports['s3.port']}"
    client = Client(address, *keys.values(), secure=False, region="us-east-1")
    eventually(lambda: client.make_bucket(bucket_name="searchrun") or True, tolerate=Exception)
    _await_writes(settings := S3Settings(endpoint=f"http://{address}", bucket="searchrun", **keys))
    return settings
