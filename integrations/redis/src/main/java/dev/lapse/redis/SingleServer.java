package dev.lapse.redis;

import io.lettuce.core.RedisClient;
import io.lettuce.core.codec.ByteArrayCodec;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** All keys on the client's one server. */
record SingleServer(RedisClient client) implements Topology {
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
    public Wire connect(String server) {
        var connection = client.connect(ByteArrayCodec.INSTANCE);
        return new Wire(connection, connection);
    }

    @Override
    public CompletionStage<BitSet> probe(Wire wire) {
        return wire.direct().async().ping().thenApply(pong -> BitSet.valueOf(new long[] {1}));
    }

    @Override
    public void doubt() {}
}
