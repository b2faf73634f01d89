"""A small elector on Python's standard library, to be run in virtual time."""

import http.client
import json
import os
import random
import ssl
import sys
import time
import uuid
from pathlib import Path

LEASES = "/apis/coordination.k8s.io/v1/namespaces/default/leases"
LEASE_S, DEADLINE_S, PERIOD_S = 15, 10, 2

me = str(uuid.uuid4())
server = http.client.HTTPSConnection(
    os.environ["SERVER"].removeprefix("https://"),
    timeout=PERIOD_S,
    context=ssl.create_default_context(cafile=os.environ["CA_FILE"]),
)


def ask(method, path, lease=None):
    token = Path(os.environ["TOKEN_FILE"]).read_text()
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    try:
        server.request(method, path, lease and json.dumps(lease), headers)
        response = server.getresponse()
        return response.status, json.load(response)
    except (OSError, http.client.HTTPException):
        server.close()
        return 0, None


def record(version):
    now = time.time()
    stamp = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(now)) + f".{int(now % 1 * 1e6):06}Z"
    return {
        "metadata": {"name": "election", "resourceVersion": version},
        "spec": {"holderIdentity": me, "leaseDurationSeconds": LEASE_S, "renewTime": stamp},
    }


seen_version, seen_at, renewed_at = None, 0, None
while True:
    began = time.monotonic()
    status, lease = ask("GET", f"{LEASES}/election")
    wrote = False
    if status == 404:
        wrote = ask("POST", LEASES, record(""))[0] == 201
    elif status == 200:
        version = lease["metadata"]["resourceVersion"]
        if version != seen_version:
            seen_version, seen_at = version, time.monotonic()
        if lease["spec"]["holderIdentity"] == me or time.monotonic() - seen_at > LEASE_S:
            wrote = ask("PUT", f"{LEASES}/election", record(version))[0] == 200
    if wrote:
        if renewed_at is None:
            print("leading", flush=True)
        renewed_at = began
    elif renewed_at is not None and time.monotonic() - renewed_at > DEADLINE_S:
        sys.exit("lost")
    time.sleep(PERIOD_S * (1 if wrote else 1 + random.random()))
