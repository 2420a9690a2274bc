package dev.lapse.jcache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.Serializable;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.net.URL;
import java.net.URLClassLoader;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import javax.cache.Cache;
import javax.cache.CacheException;
import org.junit.jupiter.api.Test;

class CopyTest extends ManagerFixture {
    public record Note(String text) implements Serializable {}

    public enum Colour {
        RED
    }

    public interface Marker {}

    @Test
    void nothingThatTheCacheTakesOrGivesCanChangeIt() {
        Cache<List<String>, List<String>> cache = cache(c -> {});
        listen(cache, true, event -> event.getValue().clear());
        List<String> key = new ArrayList<>(List.of("key"));
        List<String> value = new ArrayList<>(List.of("value"));
        cache.put(key, value);
        value.clear();
        cache.get(key).clear();
        cache.invoke(key, (entry, none) -> entry.getValue().add("more"));
        cache.forEach(entry -> List.of(entry.getKey(), entry.getValue()).forEach(List::clear));
        key.clear();
        assertThat(cache.get(List.of("key"))).containsExactly("value");
    }

    @Test
    void immutableValuesAreNotCopied() {
        Cache<Integer, Object> cache = cache(c -> {});
        for (Object value : List.of("text", 1000L, UUID.randomUUID(), Instant.now(), TimeUnit.DAYS)) {
            cache.put(1, value);
            assertThat(cache.get(1)).isSameAs(value);
        }
    }

    @Test
    void valueThatCannotBeCopiedIsNamedAndChangesNothing() {
        Cache<Integer, Object> cache = cache(c -> {});
        cache.put(1, "old");
        Map<Integer, Object> batch = new TreeMap<>(Map.of(1, "new", 2, List.of(Optional.empty())));
        for (Runnable write : List.<Runnable>of(() -> cache.put(1, batch), () -> cache.putAll(batch))) {
            assertThatThrownBy(write::run)
                    .isInstanceOf(CacheException.class)
                    .hasMessageContaining("java.util.Optional is not Serializable");
            assertThat(store(cache).asMap()).isEqualTo(Map.of(1, "old"));
        }
    }

    @Test
    void anotherCopierTakesThePlaceOfSerialization() {
        Cache<String, Optional<?>> cache =
                cache(c -> c.setCopierFactory(() -> value -> ((Optional<?>) value).map(same -> same)));
        Optional<?> value = Optional.of(1);
        cache.put("a", value);
        assertThat(cache.get("a")).isEqualTo(value).isNotSameAs(value);
    }

    /** Two class loaders define the class, as after a restart by Spring Boot's developer tools. */
    @Test
    void copyHasTheClassesOfItsOriginal() throws Exception {
        URL[] testClasses = {Note.class.getProtectionDomain().getCodeSource().getLocation()};
        try (URLClassLoader loader = new URLClassLoader(testClasses, ClassLoader.getPlatformClassLoader())) {
            Object note = loader.loadClass(Note.class.getName())
                    .getConstructor(String.class)
                    .newInstance("hello");
            Object colour = loader.loadClass(Colour.class.getName()).getEnumConstants()[0];
            List<Object> value = List.of(note, new Note("hello"), colour, Colour.RED, note.getClass(), int.class);
            Cache<Integer, Object> cache = cache(c -> {});
            cache.put(1, value);
            assertThat(cache.get(1)).isEqualTo(value).isNotSameAs(value);

            Class<?>[] interfaces = {loader.loadClass(Marker.class.getName())};
            Object proxy = Proxy.newProxyInstance(
                    loader, interfaces, (InvocationHandler & Serializable) (self, method, arguments) -> "a proxy");
            cache.put(2, proxy);
            assertThat(cache.get(2)).hasSameClassAs(proxy).isNotSameAs(proxy);
        }
    }
}
