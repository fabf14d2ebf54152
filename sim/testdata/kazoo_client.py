"""Uses kazoo's recipes on the ensemble at argv[1], and prints "done" if all is well."""
import sys
import threading

from kazoo.client import KazooClient
from kazoo.exceptions import NoAuthError
from kazoo.security import make_digest_acl

a, b = KazooClient(sys.argv[1], timeout=30), KazooClient(sys.argv[1], timeout=30)
a.start(30)
b.start(30)


def add(client):
    for _ in range(5):
        with client.Lock("/kazoo/lock"):
            client.set("/kazoo", b"%d" % (int(client.get("/kazoo")[0] or 0) + 1))


a.ensure_path("/kazoo")
threads = [threading.Thread(target=add, args=(client,)) for client in (a, b)]
[t.start() for t in threads]
[t.join() for t in threads]
a.sync("/")
assert a.get("/kazoo")[0] == b"10"

a.add_auth("digest", "ann:secret")
transaction = a.transaction()
transaction.check("/kazoo", 10)
transaction.create("/kazoo/mine", b"x", [make_digest_acl("ann", "secret", all=True)], ephemeral=True)
assert transaction.commit() == [True, "/kazoo/mine"]
b.sync("/")
try:
    b.get("/kazoo/mine")
    sys.exit("the ACL let a stranger in")
except NoAuthError:
    pass

gone = threading.Event()
assert "mine" in b.get_children("/kazoo", watch=lambda _: gone.set())
a.stop()
assert gone.wait(30)
assert b.server_version() == (3, 8, 0)
b.stop()
print("done")
