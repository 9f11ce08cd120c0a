"""A MinIO on loopback."""

import secrets
from urllib.request import urlopen

from searchrun.store.s3 import S3Settings
from tests.testbed.processes import eventually, free_port
from tests.testbed.programs import fetch


def start_minio(processes):
    address, password = f"127.0.0.1:{free_port()}", secrets.token_hex(16)
    drive = processes.folder / "minio"
    (drive / "searchrun").mkdir(parents=True)
    environment = {"MINIO_ROOT_USER": "tests", "MINIO_ROOT_PASSWORD": password}
    environment |= {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "HOME": str(processes.folder)}
    processes.start("minio", fetch() / "minio", "server", drive, address=address, env=environment)
    health = f"http://{address}/minio/health/cluster"
    eventually(lambda: urlopen(health, timeout=2).status == 200, tolerate=OSError)
    return S3Settings(
        endpoint=f"http://{address}", bucket="searchrun", access_key="tests", secret_key=password
    )
