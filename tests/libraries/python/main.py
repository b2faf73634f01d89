"""The stock program on the official Python client's elector."""

import argparse
import logging
import os
import signal
import sys
import threading
import time
from types import FrameType

from kubernetes import config
from kubernetes.leaderelection import electionconfig, leaderelection

try:
    from kubernetes.leaderelection.resourcelock.leaselock import LeaseLock as Lock
except ModuleNotFoundError:  # Before version 37.
    from kubernetes.leaderelection.resourcelock.configmaplock import (
        ConfigMapLock as Lock,
    )

# Time is spent in steps, so that a frozen process has as much left to do when it thaws.
STEP_SECONDS = 0.05


def spend(seconds: float, cancelled: threading.Event) -> None:
    while seconds > 0 and not cancelled.wait(min(seconds, STEP_SECONDS)):
        seconds -= STEP_SECONDS


class Work:
    """What only a leader may do. It runs on the thread that the library starts for it."""

    def __init__(self, start_time: float, stop_time: float) -> None:
        self._start_time = start_time
        self._stop_time = stop_time
        self._changed = threading.Condition()
        # The work of an earlier term may still be stopping.
        self._acting = 0

    def run(self, cancelled: threading.Event) -> None:
        spend(self._start_time, cancelled)
        with self._changed:
            if cancelled.is_set():
                return
            self._acting += 1
            if self._acting == 1:
                print("work started", flush=True)
        cancelled.wait()
        spend(self._stop_time, threading.Event())
        with self._changed:
            self._acting -= 1
            if self._acting == 0:
                print("work stopped", flush=True)
            self._changed.notify_all()

    def await_stopped(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._acting == 0)


def parse_flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--identity", required=True)
    parser.add_argument("--lease_duration", type=float, default=15)
    parser.add_argument("--renew_deadline", type=float, default=10)
    parser.add_argument("--retry_period", type=float, default=2)
    # The library has neither a timeout nor a release.
    parser.add_argument("--request_timeout", type=float, choices=[0])
    parser.add_argument("--release", choices=["false"])
    parser.add_argument("--on_loss", choices=["EXIT", "REJOIN", "IDLE"], default="EXIT")
    parser.add_argument("--work_start_time", type=float, default=0)
    parser.add_argument("--work_stop_time", type=float, default=0)
    flags = parser.parse_args()
    if flags.lease_duration % 1:
        parser.error("the library takes a lease duration in whole seconds")
    return flags


def elect(flags: argparse.Namespace, work: Work) -> None:
    """Returns after a term. An exception from the library is not caught, as in its example."""
    cancelled = threading.Event()

    def terminate(_signal: int, _frame: FrameType | None) -> None:
        cancelled.set()
        work.await_stopped()
        os._exit(0)

    signal.signal(signal.SIGTERM, terminate)
    leaderelection.LeaderElection(
        electionconfig.Config(
            Lock("election", "default", flags.identity),
            lease_duration=int(flags.lease_duration),
            renew_deadline=flags.renew_deadline,
            retry_period=flags.retry_period,
            onstarted_leading=lambda: work.run(cancelled),
            onstopped_leading=cancelled.set,
        )
    ).run()


def main() -> None:
    flags = parse_flags()
    logging.basicConfig(level=logging.INFO)
    config.load_kube_config()
    work = Work(flags.work_start_time, flags.work_stop_time)
    elect(flags, work)
    while flags.on_loss == "REJOIN":
        elect(flags, work)
    while flags.on_loss == "IDLE":
        time.sleep(3600)
    work.await_stopped()
    sys.exit(1)


if __name__ == "__main__":
    main()
