package dev.lapse.jcache;

import static java.util.Objects.requireNonNull;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.NotSerializableException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamClass;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.util.ArrayDeque;
import java.util.Locale;
import java.util.Queue;
import java.util.Set;
import java.util.UUID;
import java.util.function.UnaryOperator;
import javax.cache.CacheException;
import javax.cache.configuration.Factory;
import org.jspecify.annotations.Nullable;

/** Copies the keys and values that enter or leave one cache, if it stores by value. Any thread. */
final class Copier {
    /** Exact classes, as a subclass of {@link BigDecimal} or {@link BigInteger} could change. */
    private static final Set<Class<?>> IMMUTABLE = Set.of(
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
            URI.class,
            Locale.class,
            Class.class,
            Instant.class,
            Duration.class,
            LocalDate.class,
            LocalTime.class,
            LocalDateTime.class,
            OffsetDateTime.class,
            ZonedDateTime.class);

    private final String cacheName;

    /** Null in a cache that stores by reference. */
    final @Nullable UnaryOperator<Object> function;

    Copier(String cacheName, LapseConfiguration<?, ?> configuration) {
        this.cacheName = cacheName;
        Factory<? extends UnaryOperator<Object>> factory = configuration.copierFactory();
        if (!configuration.isStoreByValue()) {
            function = null;
        } else {
            function = factory == null ? this::serializeAndRead : factory.create();
        }
    }

    @SuppressWarnings("unchecked") // A copy has the type of its original.
    <T> T copy(T original) {
        if (function == null || IMMUTABLE.contains(original.getClass()) || original instanceof Enum) {
            return original;
        }
        try {
            return (T) requireNonNull(function.apply(original), "the copier returned null");
        } catch (CacheException explained) {
            throw explained;
        } catch (RuntimeException failure) {
            throw cannotCopy(original, failure.toString(), failure);
        }
    }

    <T> @Nullable T copyOrNull(@Nullable T original) {
        return original == null ? null : copy(original);
    }

    private Object serializeAndRead(Object original) {
        if (original instanceof byte[] bytes) {
            return bytes.clone();
        }
        try {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            Queue<Class<?>> classes = new ArrayDeque<>();
            try (ObjectOutputStream out = new Output(bytes, classes)) {
                out.writeObject(original);
            }
            try (ObjectInputStream in = new Input(bytes.toByteArray(), classes)) {
                return in.readObject();
            }
        } catch (NotSerializableException failure) {
            throw cannotCopy(
                    original,
                    failure.getMessage() + " is not Serializable. Make it so, set a copier, or store by reference",
                    failure);
        } catch (IOException | ClassNotFoundException failure) {
            throw cannotCopy(original, failure.toString(), failure);
        }
    }

    private CacheException cannotCopy(Object original, String reason, Exception cause) {
        return new CacheException(
                "the cache " + cacheName + " stores by value, and cannot copy a "
                        + original.getClass().getName() + ": " + reason,
                cause);
    }

    /** Notes each class that it writes. */
    private static final class Output extends ObjectOutputStream {
        private final Queue<Class<?>> classes;

        Output(ByteArrayOutputStream bytes, Queue<Class<?>> classes) throws IOException {
            super(bytes);
            this.classes = classes;
        }

        @Override
        protected void annotateClass(Class<?> type) {
            classes.add(type);
        }

        @Override
        protected void annotateProxyClass(Class<?> type) {
            classes.add(type);
        }
    }

    /**
     * Takes the classes that were written, which a stream asks for in the same order. Looking up their names could find
     * other classes, as when the application has been restarted in a new class loader.
     */
    private static final class Input extends ObjectInputStream {
        private final Queue<Class<?>> classes;

        Input(byte[] bytes, Queue<Class<?>> classes) throws IOException {
            super(new ByteArrayInputStream(bytes));
            this.classes = classes;
        }

        @Override
        protected Class<?> resolveClass(ObjectStreamClass type) {
            return classes.remove();
        }

        @Override
        protected Class<?> resolveProxyClass(String[] interfaces) {
            return classes.remove();
        }
    }
}
