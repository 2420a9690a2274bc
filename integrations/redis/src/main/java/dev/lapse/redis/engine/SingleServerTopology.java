package dev.lapse.redis.engine;

import io.lettuce.core.RedisClient;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.resource.ClientResources;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The topology in which one server holds every key. Sentinel may decide which server that is. */
final class SingleServerTopology implements Topology {
    private static final String ID = "the server";

    private final RedisClient client;
    private final SentinelWatch sentinel;

    SingleServerTopology(RedisClient client) {
        this.client = client;
        sentinel = new SentinelWatch(client);
    }

    @Override
    public ClientResources resources() {
        return client.getResources();
    }

    @Override
    public List<String> servers() {
        return List.of(ID);
    }

    @Override
    public String serverOf(byte[] key) {
        return ID;
    }

    @Override
    public @Nullable String redirection(String error, String from) {
        return null;
    }

    @Override
    public Connections connect(String server) {
        sentinel.beforeConnecting();
        var reads = client.connect(ByteArrayCodec.INSTANCE);
        try {
            var writes = client.connect(ByteArrayCodec.INSTANCE);
            return new Connections(reads, writes, List.of(reads, writes));
        } catch (RuntimeException failure) {
            reads.close();
            throw failure;
        }
    }

    @Override
    public CompletableFuture<BitSet> askForSlots(Pipeline pipeline) {
        return CompletableFuture.completedFuture(BitSet.valueOf(new long[] {1}));
    }

    @Override
    public void checkAddresses(Runnable onChange) {
        sentinel.poll(onChange);
    }

    @Override
    public void close() {
        sentinel.close();
    }
}
