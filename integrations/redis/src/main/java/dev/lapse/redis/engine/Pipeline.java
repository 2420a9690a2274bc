package dev.lapse.redis.engine;

import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.ByteArrayOutput;
import io.lettuce.core.output.CommandOutput;
import io.lettuce.core.output.IntegerOutput;
import io.lettuce.core.output.NestedMultiOutput;
import io.lettuce.core.output.StatusOutput;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.protocol.RedisCommand;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Collects commands that are to be sent to one server together, in one write. For one thread. */
final class Pipeline {
    private static final ByteArrayCodec BYTES = ByteArrayCodec.INSTANCE;

    final List<RedisCommand<byte[], byte[], ?>> commands = new ArrayList<>();

    /** True to put ASKING, which applies to the next command alone, before each command. */
    boolean asking;

    /** Adds a command whose reply is a string or nothing. */
    CompletableFuture<byte @Nullable []> bytes(CommandType type, byte[]... arguments) {
        return add(type, new ByteArrayOutput<>(BYTES), arguments);
    }

    CompletableFuture<Long> number(CommandType type, byte[]... arguments) {
        return add(type, new IntegerOutput<>(BYTES), arguments);
    }

    /** Adds a command whose reply is an array or a map, which comes as a list of names and values in turn. */
    CompletableFuture<List<Object>> list(CommandType type, byte[]... arguments) {
        return add(type, new NestedMultiOutput<>(BYTES), arguments);
    }

    /** Makes a server that tracks single keys track the key of the next command. */
    CompletableFuture<byte @Nullable []> trackNextRead() {
        return bytes(CommandType.CLIENT, ascii("CACHING"), ascii("YES"));
    }

    /** Returns the arguments of EVAL. */
    static byte[][] script(String script, List<byte[]> keys, byte[]... arguments) {
        return Stream.of(List.of(ascii(script), ascii(keys.size())), keys, List.of(arguments))
                .flatMap(List::stream)
                .toArray(byte[][]::new);
    }

    private <T extends @Nullable Object> CompletableFuture<T> add(
            CommandType type, CommandOutput<byte[], byte[], T> output, byte[]... arguments) {
        if (asking) {
            commands.add(new AsyncCommand<>(new Command<>(CommandType.ASKING, new StatusOutput<>(BYTES))));
        }
        CommandArgs<byte[], byte[]> args = new CommandArgs<>(BYTES);
        for (byte[] argument : arguments) {
            args.add(argument);
        }
        AsyncCommand<byte[], byte[], T> command = new AsyncCommand<>(new Command<>(type, output, args));
        commands.add(command);
        return command;
    }

    static byte[] ascii(Object word) {
        return word.toString().getBytes(StandardCharsets.US_ASCII);
    }

    static String text(@Nullable Object reply) {
        return reply instanceof byte[] bytes ? new String(bytes, StandardCharsets.UTF_8) : String.valueOf(reply);
    }
}
