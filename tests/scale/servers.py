"""A real Dask cluster and a real S3 server, as processes on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from urllib.error import URLError

HOST = "127.0.0.1"
START_SECONDS = 120
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [bound.getsockname()[1] for bound in sockets]


@contextmanager
def running(command, log, environment=None):
    with log.open("wb") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, env={**os.environ, **(environment or {})})
        try:
            yield process
        finally:
            process.kill()
            process.wait()


@dataclass
class Dask:
    address: str
    workers: list


@contextmanager
def dask_cluster(folder, workers, environment=None):
    from distributed import Client

    (port,) = free_ports(1)
    address, dask = f"tcp://{HOST}:{port}", [sys.executable, "-m", "dask"]
    local = ["--host", HOST, "--no-dashboard", "--dashboard-address", f"{HOST}:0"]
    worker = [*dask, "worker", address, *local, "--nthreads", "1", "--no-nanny", "--memory-limit", "0"]
    with ExitStack() as stack:
        stack.enter_context(running([*dask, "scheduler", *local, "--port", str(port)], folder / "scheduler.log"))
        started = [
            stack.enter_context(running(worker, folder / f"worker{number}.log", environment))
            for number in range(workers)
        ]
        with Client(address, timeout=START_SECONDS, set_as_default=False) as client:
            client.wait_for_workers(workers, timeout=START_SECONDS)
        yield Dask(address, started)


@contextmanager
def s3_server(weed, folder):
    """Yields the environment that reaches its bucket, `stores`."""
    services = [f"-{name}.port{kind}" for name in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    ports = dict(zip(services, free_ports(len(services)), strict=True))
    keys = {"accessKey": "ripplecast", "secretKey": "ripplecast-secret"}
    everything = ["Admin", "Read", "Write", "List"]
    identities = [{"name": "tests", "credentials": [keys], "actions": everything}]
    (folder / "s3.json").write_text(json.dumps({"identities": identities}), encoding="utf-8")
    command = [
        *(weed, "server", "-s3", f"-dir={folder}", f"-ip={HOST}", f"-ip.bind={HOST}", f"-s3.config={folder}/s3.json"),
        *("-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=64", "-volume.max=32"),
        *("-s3.port.iceberg=0", *(f"{flag}={port}" for flag, port in ports.items())),
    ]
    with running(command, folder / "weed.log"):
        _when_up(urllib.request.Request(f"http://{HOST}:{ports['-filer.port']}/buckets/stores/up", b"up", method="PUT"))
        _when_up(urllib.request.Request(f"http://{HOST}:{ports['-s3.port']}/status"))
        yield {
            "AWS_ENDPOINT_URL": f"http://{HOST}:{ports['-s3.port']}",
            "AWS_ALLOW_HTTP": "true",
            "AWS_REGION": "us-east-1",
            # With keys given, no client goes looking for them at a cloud's metadata address.
            "AWS_ACCESS_KEY_ID": keys["accessKey"],
            "AWS_SECRET_ACCESS_KEY": keys["secretKey"],
            "AWS_EC2_METADATA_DISABLED": "true",
        }


def _when_up(request):
    deadline = time.monotonic() + START_SECONDS
    while True:
        try:
            return _DIRECT.open(request, timeout=10).close()
        except (URLError, TimeoutError):
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)
