#!/usr/bin/python3
"""A zkhavoc driver for kazoo's Lock, WriteLock and ReadLock, Election, Counter and DataWatch.

    zkhavoc run external/lock --driver examples/python/driver.py
"""

import json
import queue
import sys
import threading

from kazoo.client import KazooClient, KazooState
from kazoo.exceptions import KazooException
from kazoo.handlers.threading import KazooTimeoutError

printing = threading.Lock()


def say(**message):
    with printing:
        print(json.dumps(message), flush=True)


def lock(zk, path, name):
    return holding(zk, {("acquire", "release"): zk.Lock(path, name)})


def readwrite(zk, path, name):
    return holding(zk, {
        ("acquire", "release"): zk.WriteLock(path, name),
        ("acquire-shared", "release-shared"): zk.ReadLock(path, name),
    })


def election(zk, path, name):
    return holding(zk, {("campaign", "resign"): Leadership(zk.Election(path, name))})


def holding(zk, locks):
    """Returns the operations of some locks, and reports when one may be lost."""
    held = set()
    zk.add_listener(lambda state: say(event="lost") if held and state != KazooState.CONNECTED else None)

    def take(lock):
        if not lock.acquire():
            raise KazooException("not acquired")
        held.add(lock)

    def give(lock):
        held.discard(lock)
        lock.release()

    operations = {}
    for (acquire, release), each in locks.items():
        operations[acquire] = lambda each=each: take(each)
        operations[release] = lambda each=each: give(each)
    return operations


class Leadership:
    """An Election, which calls the leader's function, in the shape of a lock."""

    def __init__(self, election):
        self.election, self.news, self.resigned = election, queue.Queue(), threading.Semaphore(0)

    def acquire(self):
        threading.Thread(target=self.run, daemon=True).start()
        return self.hear()

    def release(self):
        self.resigned.release()
        self.hear()

    def run(self):
        try:
            self.election.run(lambda: (self.news.put(True), self.resigned.acquire()))
            self.news.put(False)
        except KazooException as error:
            self.news.put(error)

    def hear(self):
        news = self.news.get()
        if isinstance(news, Exception):
            raise news
        return news


def ids(zk, path, name):
    counter = zk.Counter(path)
    return {"generate": lambda: {"value": (counter + 1).post_value}}


def config(zk, path, name):
    values = {}
    zk.DataWatch(path + "/url", lambda data, stat: values.update(url=data.decode()))
    return {"read": lambda: {"values": dict(values)}}


def main():
    recipes = {"lock": lock, "readwrite": readwrite, "election": election, "id": ids, "config": config}
    for line in sys.stdin:
        request, result = json.loads(line), None
        try:
            if request["op"] == "hello":
                recipe, result = recipes[request["recipe"]], {"keys": ["url"]}
            elif request["op"] == "open":
                patient = {"max_tries": -1, "max_delay": 1}
                zk = KazooClient(request["servers"], request["session_timeout_ms"] / 1000,
                                 connection_retry=patient, command_retry=patient)
                zk.start(timeout=60)
                operations = recipe(zk, request["path"], request["name"])
            else:
                result = operations[request["op"]]()
        except (KazooException, KazooTimeoutError) as error:
            say(error=repr(error))
        else:
            say(ok=True, **(result or {}))


if __name__ == "__main__":
    main()
