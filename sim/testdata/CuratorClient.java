import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.cache.CuratorCache;
import org.apache.curator.framework.recipes.cache.CuratorCacheListener;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.retry.RetryOneTime;

/** Uses Curator's recipes on the ensemble at args[0], and prints "done" if all is well. */
public class CuratorClient {
  public static void main(String[] args) throws Exception {
    try (CuratorFramework a = open(args[0]); CuratorFramework b = open(args[0])) {
      InterProcessMutex first = new InterProcessMutex(a, "/curator/lock");
      InterProcessMutex second = new InterProcessMutex(b, "/curator/lock");
      first.acquire();
      require(!second.acquire(100, TimeUnit.MILLISECONDS), "the lock excludes");
      first.release();
      require(second.acquire(30, TimeUnit.SECONDS), "the lock passes on");

      CountDownLatch seen = new CountDownLatch(1);
      CuratorCache cache = CuratorCache.build(b, "/curator");
      cache.listenable().addListener(CuratorCacheListener.builder()
          .forCreates(node -> { if (node.getPath().equals("/curator/x/y")) seen.countDown(); }).build());
      cache.start();
      a.create().creatingParentContainersIfNeeded().forPath("/curator/x/y");
      require(seen.await(30, TimeUnit.SECONDS), "the cache sees a new node");
      cache.close();
    }
    System.out.println("done");
  }

  static CuratorFramework open(String address) {
    CuratorFramework client = CuratorFrameworkFactory.newClient(address, new RetryOneTime(100));
    client.start();
    return client;
  }

  static void require(boolean holds, String what) {
    if (!holds) throw new AssertionError(what);
  }
}
