package dev.lapse;

import dev.lapse.Model.Value;
import dev.lapse.ScriptedSource.Answer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * Chooses the arguments for {@link ModelTest}. The choices look at the model, so that overwrites of live keys and times
 * at the edge of a deadline are frequent.
 */
final class RandomArguments {
    static final int TAGS = 3;

    private final Random random;
    private final ModelOptions options;
    private final Model model;
    private final long typicalLifetime;
    private int lastKey;
    private int lastId;

    RandomArguments(Random random, ModelOptions options, Model model) {
        this.random = random;
        this.options = options;
        this.model = model;
        this.typicalLifetime = ModelOptions.typicalLifetime(options.maximum());
    }

    int keyCount() {
        return 2 * options.maximum() + 2;
    }

    /** Half of the time, returns the previous key again. */
    int key() {
        if (random.nextBoolean()) {
            lastKey = random.nextInt(keyCount());
        }
        return lastKey;
    }

    /** Returns the instance that the key holds, an equal copy of that instance, or a new value. */
    Value value(int key) {
        Value old = model.peek(key);
        int choice = random.nextInt(20);
        if (old != null && choice < 5) {
            return old;
        }
        if (old != null && choice < 6) {
            return new Value(old.id(), old.weight(), old.expiry(), old.tags());
        }
        if (old != null && choice < 10) {
            return valueLike(old);
        }
        List<Integer> tags = IntStream.range(0, TAGS)
                .filter(tag -> random.nextInt(3) == 0)
                .boxed()
                .toList();
        return new Value(++lastId, weight(), random.nextBoolean() ? Model.NEVER : model.after(ttl()), tags);
    }

    /** Returns a new value with the same weight, own expiry and tags. */
    Value valueLike(Value old) {
        return new Value(++lastId, old.weight(), old.expiry(), old.tags());
    }

    Value valueOrNull(int key) {
        return random.nextInt(5) == 0 ? null : value(key);
    }

    private long weight() {
        return switch (random.nextInt(30)) {
            case 0, 1, 2 -> 0;
            case 3 -> options.maximum() + 1;
            case 4 -> random.nextInt(options.maximum() + 1);
            default -> 1 + random.nextInt(Math.min(4, 1 + options.maximum() / 2));
        };
    }

    /** For a live key, mostly returns its current deadline or a slightly later or earlier deadline. */
    long deadline(int key) {
        if (model.peek(key) == null || model.deadline(key) == Model.NEVER || random.nextInt(4) == 0) {
            return model.after(ttl());
        }
        long shift = random.nextBoolean() ? 1 : 1 + random.nextLong(typicalLifetime / 4);
        return model.deadline(key) + shift * (random.nextInt(3) - 1);
    }

    private long ttl() {
        return switch (random.nextInt(16)) {
            case 0, 1 -> Model.NEVER;
            case 2 -> random.nextInt(4) - 1;
            case 3, 4 -> random.nextLong(1L << random.nextInt(24));
            default -> 1 + random.nextLong(2 * typicalLifetime);
        };
    }

    /** Returns a later time, which is often the next deadline or the millisecond before it. */
    long nextTime(long now) {
        long deadline = model.earliestDeadline();
        if (deadline - now < typicalLifetime && random.nextInt(4) == 0) {
            return deadline - random.nextInt(2);
        }
        return now + (random.nextInt(keyCount() * 4) == 0 ? random.nextLong(typicalLifetime) : random.nextInt(8));
    }

    Answer answer(List<Integer> keys, boolean delayed) {
        Map<Integer, Value> values = new HashMap<>();
        keys.forEach(key -> values.put(key, valueOrNull(key)));
        return new Answer(++lastId, values, random.nextInt(4) == 0, delayed);
    }
}
