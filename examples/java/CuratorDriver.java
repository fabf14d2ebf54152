import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.cache.ChildData;
import org.apache.curator.framework.recipes.cache.NodeCache;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.framework.recipes.locks.InterProcessReadWriteLock;
import org.apache.curator.retry.RetryForever;

/** A zkhavoc driver for Curator's InterProcessMutex, InterProcessReadWriteLock and NodeCache. */
@SuppressWarnings("deprecation") // NodeCache
public final class CuratorDriver {
    private final ObjectMapper json = new ObjectMapper();
    private final Set<InterProcessMutex> held = ConcurrentHashMap.newKeySet();
    private String recipe;
    private InterProcessMutex writeLock, readLock;
    private NodeCache cache;

    public static void main(String[] args) throws Exception {
        CuratorDriver driver = new CuratorDriver();
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        // Curator's locks belong to a thread, so this one makes every call.
        for (String line; (line = input.readLine()) != null; ) {
            ObjectNode reply = driver.json.createObjectNode();
            try {
                driver.handle(driver.json.readTree(line), reply);
                reply.put("ok", true);
            } catch (Exception e) {
                reply.removeAll().put("error", e.toString());
            }
            System.out.println(reply);
        }
        System.exit(0);
    }

    private void handle(JsonNode request, ObjectNode reply) throws Exception {
        switch (request.get("op").asText()) {
            case "hello" -> {
                recipe = request.get("recipe").asText();
                if (!Set.of("lock", "readwrite", "config").contains(recipe)) {
                    throw new IllegalArgumentException("this driver has lock, readwrite and config");
                }
                reply.put("downgrade", true).putArray("keys").add("url");
            }
            case "open" -> open(request);
            case "acquire" -> acquire(writeLock);
            case "release" -> release(writeLock);
            case "acquire-shared" -> acquire(readLock);
            case "release-shared" -> release(readLock);
            case "read" -> {
                ChildData node = cache.getCurrentData();
                ObjectNode values = reply.putObject("values");
                if (node != null) {
                    values.put("url", new String(node.getData(), StandardCharsets.UTF_8));
                }
            }
            default -> throw new IllegalArgumentException("unknown request " + request);
        }
    }

    private void open(JsonNode request) throws Exception {
        int timeout = request.get("session_timeout_ms").asInt();
        CuratorFramework client = CuratorFrameworkFactory.builder()
                .connectString(request.get("servers").asText())
                .sessionTimeoutMs(timeout)
                .connectionTimeoutMs(timeout)
                .retryPolicy(new RetryForever(100))
                // The tracker would swap the given addresses for the servers' own.
                .ensembleTracker(false)
                .build();
        client.getConnectionStateListenable().addListener((c, state) -> {
            if (!state.isConnected() && !held.isEmpty()) {
                System.out.println("{\"event\":\"lost\"}");
            }
        });
        client.start();
        client.blockUntilConnected();
        String path = request.get("path").asText();
        switch (recipe) {
            case "lock" -> writeLock = new InterProcessMutex(client, path);
            case "readwrite" -> {
                InterProcessReadWriteLock both = new InterProcessReadWriteLock(client, path);
                writeLock = both.writeLock();
                readLock = both.readLock();
            }
            default -> {
                cache = new NodeCache(client, path + "/url");
                cache.start(true);
            }
        }
    }

    private void acquire(InterProcessMutex lock) throws Exception {
        lock.acquire();
        held.add(lock);
    }

    private void release(InterProcessMutex lock) throws Exception {
        held.remove(lock);
        lock.release();
    }
}
