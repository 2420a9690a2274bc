package dev.lapse.spring;

import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache.ValueWrapper;

/**
 * A cache as one caller sees and changes it: from outside any transaction, or from inside one. A parameter named
 * {@code since} is a time of the {@link ChangeLog} from before the value was computed.
 */
sealed interface Scope permits SharedScope, TransactionScope {
    /** Returns a value that only this scope can see, if there is one. */
    @Nullable
    ValueWrapper ownValue(Object key);

    /** Returns whether the key must not be read from the store. */
    boolean hides(Object key);

    /** Returns whether a method with {@code sync = true} may run as a load of the store, which others wait for. */
    boolean sharesLoad(Object key);

    /** Returns whether the result or failure of such a load, which has just been computed, may be stored and shared. */
    boolean sharesResult(Object key);

    /** Stores the result of a miss, unless the key has changed or got a value. Returns false if it was dropped. */
    boolean fill(Object key, @Nullable Object value, long since);

    /** Stores a value, or evicts the key if it has changed, as either value may then be the newer one. */
    void putOrEvict(Object key, @Nullable Object value, long since);

    /** Stores a value that is the newest by its caller's word. */
    void put(Object key, @Nullable Object value);

    @Nullable
    ValueWrapper putIfAbsent(Object key, @Nullable Object value);

    /** Returns whether the key had a value. */
    boolean evict(Object key);

    /** Returns whether the cache had entries. */
    boolean clear();
}
