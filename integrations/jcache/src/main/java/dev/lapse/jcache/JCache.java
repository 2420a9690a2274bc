package dev.lapse.jcache;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.stream.Stream;
import javax.cache.Cache;
import javax.cache.CacheManager;
import javax.cache.configuration.CacheEntryListenerConfiguration;
import javax.cache.configuration.Configuration;
import javax.cache.integration.CompletionListener;
import javax.cache.processor.EntryProcessor;
import javax.cache.processor.EntryProcessorException;
import javax.cache.processor.EntryProcessorResult;
import org.jspecify.annotations.Nullable;

/** Implements JCache's {@link Cache}: it checks each call, and passes it to the part that does the work. Any thread. */
final class JCache<K, V> implements Cache<K, V> {
    final Arguments<K, V> arguments;
    final Copier copier;
    final Entries<K, V> entries;
    final Statistics statistics;
    final Writes<K, V> writes;
    final Loads<K, V> loads;
    final Management management;
    private final JCacheManager manager;
    private final String name;

    /** Has no listeners, as those can change. */
    private final LapseConfiguration<K, V> configuration;

    private final AtomicBoolean closed = new AtomicBoolean();

    /** Takes a configuration that nothing else refers to. */
    JCache(JCacheManager manager, String name, LapseConfiguration<K, V> configuration) {
        this.manager = manager;
        this.name = name;
        this.configuration = configuration;
        ClassLoader classLoader = manager.getClassLoader();
        arguments = new Arguments<>(name, configuration);
        copier = new Copier(name, configuration);
        Listeners<K, V> listeners = new Listeners<>(this, copier, classLoader);
        entries = new Entries<>(
                name,
                configuration.settings(),
                new Expiry(configuration.getExpiryPolicyFactory().create()),
                listeners);
        statistics = new Statistics(entries);
        // These two take the parts above from this object.
        writes = new Writes<>(this, configuration);
        loads = new Loads<>(this, configuration, classLoader);
        configuration.getCacheEntryListenerConfigurations().forEach(listeners::register);
        listeners.configurations().forEach(configuration::removeCacheEntryListenerConfiguration);
        management = new Management(this, configuration);
        management.enableManagement(configuration.isManagementEnabled());
        management.enableStatistics(configuration.isStatisticsEnabled());
    }

    /**
     * Gives the cache a region's default maximum if it has none and Hibernate is asking for it. Hibernate may not be
     * the first to ask: Spring opens every cache that the settings name. The stack is searched last, as that is slow.
     */
    void boundIfRegion() {
        if (entries.canGetMaximum() && Regions.isHibernateCalling() && !Regions.isTimestamps(name)) {
            entries.setFirstMaximum(Regions.DEFAULT_MAXIMUM);
        }
    }

    @Override
    public @Nullable V get(K key) {
        V value = read(checked(key));
        return value == null && loads.readsThrough ? loads.get(key) : value;
    }

    @Override
    public Map<K, V> getAll(Set<? extends K> keys) {
        checkOpen();
        Map<K, V> found = new HashMap<>();
        List<K> missing = new ArrayList<>();
        for (K key : Arguments.<K>keys(keys)) {
            V value = read(key);
            if (value == null) {
                missing.add(key);
            } else {
                found.put(key, value);
            }
        }
        if (loads.readsThrough) {
            found.putAll(loads.getAll(missing, false));
        }
        return found;
    }

    private @Nullable V read(K key) {
        long started = statistics.start();
        V value = copier.copyOrNull(entries.access(key));
        statistics.recordGet(value != null, started);
        return value;
    }

    @Override
    public boolean containsKey(K key) {
        return entries.peek(checked(key)) != null;
    }

    @Override
    public void loadAll(Set<? extends K> keys, boolean replaceExistingValues, @Nullable CompletionListener listener) {
        checkOpen();
        loads.loadAllInBackground(Arguments.keys(keys), replaceExistingValues, listener);
    }

    @Override
    public void put(K key, V value) {
        long started = statistics.start();
        try (Change<K, V> change = entries.change(checked(key))) {
            writes.put(change, key, entries.peek(key), value, started);
        }
    }

    @Override
    public void putAll(Map<? extends K, ? extends V> map) {
        checkOpen();
        writes.putAll(requireNonNull(map, "map"));
    }

    @Override
    public @Nullable V getAndPut(K key, V value) {
        return copier.copyOrNull(putIf(key, old -> true, value));
    }

    @Override
    public boolean putIfAbsent(K key, V value) {
        return putIf(key, Objects::isNull, value) == null;
    }

    @Override
    public boolean replace(K key, V value) {
        return putIf(key, Objects::nonNull, value) != null;
    }

    @Override
    public @Nullable V getAndReplace(K key, V value) {
        return copier.copyOrNull(putIf(key, Objects::nonNull, value));
    }

    /** Puts a value if the old value, or null, passes a test. Returns the old value. */
    private @Nullable V putIf(K key, Predicate<@Nullable V> test, V value) {
        long started = statistics.start();
        try (Change<K, V> change = entries.change(checked(key))) {
            requireNonNull(value, "value");
            V old = peekAndCount(key, started);
            if (!test.test(null)) {
                change.dependOnOldValue();
            }
            if (test.test(old)) {
                writes.put(change, key, old, value, started);
            }
            return old;
        }
    }

    @Override
    public boolean replace(K key, V oldValue, V newValue) {
        long started = statistics.start();
        try (Change<K, V> change = entries.change(checked(key))) {
            requireNonNull(newValue, "newValue");
            change.dependOnOldValue();
            V old = peekIfEqual(key, oldValue, started);
            if (old != null) {
                writes.put(change, key, old, newValue, started);
            }
            return old != null;
        }
    }

    @Override
    public boolean remove(K key) {
        long started = statistics.start();
        try (Change<K, V> change = entries.change(checked(key))) {
            return writes.remove(change, key, entries.peek(key), started);
        }
    }

    @Override
    public boolean remove(K key, V oldValue) {
        long started = statistics.start();
        try (Change<K, V> change = entries.change(checked(key))) {
            V old = peekIfEqual(key, oldValue, started);
            return old != null && writes.remove(change, key, old, started);
        }
    }

    @Override
    public @Nullable V getAndRemove(K key) {
        long started = statistics.start();
        try (Change<K, V> change = entries.change(checked(key))) {
            V old = peekAndCount(key, started);
            V copy = copier.copyOrNull(old);
            writes.remove(change, key, old, started);
            return copy;
        }
    }

    /** Returns the stored value, and counts a hit or a miss. */
    private @Nullable V peekAndCount(K key, long started) {
        V value = entries.peek(key);
        statistics.recordGet(value != null, started);
        return value;
    }

    /** As {@link #peekAndCount}, but returns null for a value that differs. JCache counts that as an access. */
    private @Nullable V peekIfEqual(K key, V expected, long started) {
        requireNonNull(expected, "oldValue");
        V value = peekAndCount(key, started);
        if (value != null && !value.equals(expected)) {
            entries.access(key);
            return null;
        }
        return value;
    }

    @Override
    public void removeAll(Set<? extends K> keys) {
        checkOpen();
        writes.removeAll(Arguments.keys(keys));
    }

    @Override
    public void removeAll() {
        checkOpen();
        loads.invalidateAll();
        List<K> keys = new ArrayList<>();
        // Only a writer could change a stored key.
        entries.store.asMap().keySet().forEach(key -> keys.add(writes.writer == null ? key : copier.copy(key)));
        writes.removeAll(keys);
    }

    @Override
    public void clear() {
        checkOpen();
        loads.invalidateAll();
        entries.store.clear();
    }

    @Override
    public <T> @Nullable T invoke(K key, EntryProcessor<K, V, T> processor, Object... processorArguments) {
        return Invocation.run(this, checked(key), requireNonNull(processor, "entryProcessor"), processorArguments);
    }

    @Override
    public <T> Map<K, EntryProcessorResult<T>> invokeAll(
            Set<? extends K> keys, EntryProcessor<K, V, T> processor, Object... processorArguments) {
        checkOpen();
        requireNonNull(processor, "entryProcessor");
        Map<K, EntryProcessorResult<T>> results = new HashMap<>();
        for (K key : Arguments.<K>keys(keys)) {
            try {
                T result = Invocation.run(this, key, processor, processorArguments);
                if (result != null) {
                    results.put(key, () -> result);
                }
            } catch (RuntimeException failure) {
                results.put(key, () -> {
                    throw failure instanceof EntryProcessorException own ? own : new EntryProcessorException(failure);
                });
            }
        }
        return results;
    }

    @Override
    public Iterator<Cache.Entry<K, V>> iterator() {
        checkOpen();
        return new EntryIterator<>(this);
    }

    @Override
    public void registerCacheEntryListener(CacheEntryListenerConfiguration<K, V> listener) {
        checkOpen();
        entries.listeners.register(requireNonNull(listener, "cacheEntryListenerConfiguration"));
    }

    @Override
    public void deregisterCacheEntryListener(CacheEntryListenerConfiguration<K, V> listener) {
        checkOpen();
        entries.listeners.deregisterIf(requireNonNull(listener, "cacheEntryListenerConfiguration")::equals);
    }

    /** Returns a copy, so that changing it does not change the cache. */
    @Override
    public <C extends Configuration<K, V>> C getConfiguration(Class<C> type) {
        LapseConfiguration<K, V> copy = new LapseConfiguration<>(configuration);
        copy.setStatisticsEnabled(statistics.isEnabled()).setManagementEnabled(management.isManagementEnabled());
        entries.listeners.configurations().forEach(copy::addCacheEntryListenerConfiguration);
        return Arguments.unwrap(type, copy);
    }

    @Override
    public String getName() {
        return name;
    }

    @Override
    public CacheManager getCacheManager() {
        return manager;
    }

    @Override
    public <T> T unwrap(Class<T> type) {
        return Arguments.unwrap(type, type.isInstance(this) ? this : entries.store);
    }

    @Override
    public void close() {
        if (closed.compareAndSet(false, true)) {
            management.enableManagement(false);
            management.enableStatistics(false);
            manager.forget(this);
            loads.close();
            entries.store.close();
            entries.listeners.deregisterIf(any -> true);
            Stream.of(loads.loader, writes.writer, entries.expiry.policy, copier.function)
                    .forEach(UserCode::close);
        }
    }

    @Override
    public boolean isClosed() {
        return closed.get();
    }

    private K checked(K key) {
        checkOpen();
        return requireNonNull(key, "key");
    }

    private void checkOpen() {
        if (closed.get()) {
            throw new IllegalStateException("the cache " + name + " is closed");
        }
    }
}
