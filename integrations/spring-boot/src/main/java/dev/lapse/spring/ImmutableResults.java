package dev.lapse.spring;

import dev.lapse.redis.engine.ImmutableTypes;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import org.springframework.cache.support.NullValue;

/** Knows the results that callers can share: the JDK's immutable types, and records of nothing else. Thread-safe. */
final class ImmutableResults {
    private static final ClassValue<Boolean> IS_IMMUTABLE = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return isImmutable(type, new HashSet<>());
        }
    };

    private ImmutableResults() {}

    static boolean contains(Object result) {
        return result instanceof NullValue || IS_IMMUTABLE.get(result.getClass());
    }

    /** A record may contain its own type, which is then looked at only once. */
    private static boolean isImmutable(Class<?> type, Set<Class<?>> seen) {
        if (!type.isRecord()) {
            return ImmutableTypes.contains(type);
        }
        return !seen.add(type)
                || Arrays.stream(type.getRecordComponents()).allMatch(part -> isImmutable(part.getType(), seen));
    }
}
