/**
 * A provider of JCache (JSR 107) whose caches are Lapse caches. {@code Caching.getCachingProvider()} finds it on the
 * class path. Set a maximum with {@link dev.lapse.jcache.LapseConfiguration}, or in the properties file that
 * {@link dev.lapse.jcache.LapseCachingProvider} describes.
 *
 * <p>Beyond the specification, it promises:
 *
 * <ul>
 *   <li>An expired entry is never returned, a maximum is never exceeded, and expiry events arrive on an idle cache. An
 *       iterator's entry is live when {@code hasNext} finds it, and a processor's when the processor starts.
 *   <li>A call that changes or loads a key runs alone on that key, together with its entry processor, loader or writer.
 *       A read of a live entry does not wait for it.
 *   <li>A call changes nothing if its processor or writer throws, or if its key or value cannot be copied.
 *   <li>Each listener gets a key's events in order, and may call the cache.
 * </ul>
 *
 * <p><b>Implementation note:</b> start reading at {@code JCache}, which has the API's methods. Each that writes opens a
 * {@code Change}, which holds the keys' locks, stores the values and announces the events.
 */
@NullMarked
package dev.lapse.jcache;

import org.jspecify.annotations.NullMarked;
