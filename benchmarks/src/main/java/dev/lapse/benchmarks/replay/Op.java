package dev.lapse.benchmarks.replay;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a request does, with the words that Redis, Memcached, HTTP and storage traces have for it. */
enum Op {
    READ("get gets read r head mget getex hget hmget hgetall hvals lrange smembers sismember zrange zrevrange zscore"),
    WRITE("set put write w insert setex psetex mset getset"),

    /** A write that takes effect only if the key is absent. */
    ADD("add setnx"),

    /** A write that takes effect only if the key is present. */
    REPLACE("replace cas touch expire pexpire expireat pexpireat persist"),

    /** As {@link #REPLACE}, but it can only shorten the key's lifetime. */
    SHORTEN("shorten"),

    /** As {@link #REPLACE}, but it keeps the key's deadline. These are Memcached's; Redis's also create the key. */
    CHANGE("change append prepend incr decr"),

    /** A write that keeps the key's deadline, if the key is present. */
    UPDATE("update incrby decrby hset hmset hincrby lpush rpush sadd zadd zincrby"),

    /** An HTTP cache drops a URL after a request that changes it. */
    DELETE("delete del unlink remove invalidate post patch purge");

    private static final Map<String, Op> BY_WORD = new HashMap<>();

    static {
        for (Op op : values()) {
            List.of(op.words.split(" ")).forEach(word -> BY_WORD.put(word, op));
        }
    }

    private final String words;

    Op(String words) {
        this.words = words;
    }

    /** Returns null for a word that is no use of a cache, such as PING or OPTIONS. */
    static @Nullable Op of(String word) {
        return BY_WORD.get(word.toLowerCase(Locale.ROOT));
    }
}
