package dev.lapse.redis.engine;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.util.Set;
import java.util.UUID;

/** The classes whose instances no caller can change. Stateless. */
public final class ImmutableTypes {
    private static final Set<Class<?>> KNOWN = Set.of(
            String.class,
            Boolean.class,
            Character.class,
            Byte.class,
            Short.class,
            Integer.class,
            Long.class,
            Float.class,
            Double.class,
            BigInteger.class,
            BigDecimal.class,
            UUID.class,
            Duration.class,
            Instant.class,
            LocalDate.class,
            LocalDateTime.class,
            LocalTime.class,
            OffsetDateTime.class,
            ZonedDateTime.class);

    private ImmutableTypes() {}

    /** Tells whether a class is known to be immutable. Decoding an enum constant always gives the same instance. */
    public static boolean contains(Class<?> type) {
        return KNOWN.contains(type) || type.isPrimitive() || Enum.class.isAssignableFrom(type);
    }
}
