package dev.lapse.redis;

import io.lettuce.core.RedisClient;
import io.lettuce.core.codec.ByteArrayCodec;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** The topology in which one server holds every key. */
record SingleServerTopology(RedisClient client) implements Topology {
    private static final String ID = "the server";

    @Override
    public List<String> servers() {
        return List.of(ID);
    }

    @Override
    public String serverOf(byte[] key) {
        return ID;
    }

    @Override
    public @Nullable String redirection(String error) {
        return null;
    }

    @Override
    public LettuceConnection connect(String server) {
        var connection = client.connect(ByteArrayCodec.INSTANCE);
        return new LettuceConnection(connection, connection);
    }

    @Override
    public CompletionStage<BitSet> probe(LettuceConnection lettuce) {
        return lettuce.direct().async().ping().thenApply(pong -> BitSet.valueOf(new long[] {1}));
    }

    @Override
    public void requestRefresh() {}
}
