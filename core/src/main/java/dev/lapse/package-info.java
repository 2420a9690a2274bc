/**
 * A concurrent in-memory cache with a lifetime for each entry and a strict maximum size. {@link dev.lapse.Cache} reads
 * a clock and frees expired entries in the background. {@link dev.lapse.LoadingCache} adds a loader to it.
 * {@link dev.lapse.TtlStore} is the same cache with the time
 * passed as an argument.
 *
 * <h2>The contract</h2>
 *
 * <p>An entry's <i>deadline</i> is the instant at which it expires, and the entry is <i>live</i> until then. A
 * <i>segment</i> is a part of the cache that has its own lock. The <i>reaper</i> is the background thread that frees
 * expired entries.
 *
 * <ol>
 *   <li><b>Never late.</b> An entry has expired when {@code now >= deadline}. From then on no call returns, counts or
 *       lists the entry, whether or not its memory has been freed. A read that finds an expired entry removes it. The
 *       only way to opt out is a {@link dev.lapse.CoarseClock} that can fall behind, such as
 *       {@link dev.lapse.CoarseClock#ticking}.
 *   <li><b>Never early.</b> Before its deadline, an entry leaves only through a removal, a write or an eviction. An
 *       entry's value and deadline change together. Times are whole milliseconds, rounded down.
 *   <li><b>Linearizable.</b> {@code count}, {@code weight}, and each read, write and removal of a single key, take
 *       effect at one instant during the call. Expiry also takes effect at one instant. A TTL is counted from a clock
 *       reading made during the call. An eviction is a separate removal that happens during the write that needs the
 *       capacity. A load is a miss followed by a write, unless the load is invalidated in between. {@code clear},
 *       {@code getAll}, {@code removeAll}, {@code removeIf}, {@code hottest}, the views of a tag and iteration are not
 *       atomic.
 *   <li><b>An exact count.</b> {@code count} does not scan the entries. While time moves forward, its amortized cost is
 *       a small constant plus the expiry timers that are due and that the reaper has not yet handled.
 *   <li><b>A hard bound.</b> The maximum applies to the cache as a whole, and no caller ever sees it exceeded. When a
 *       single thread uses the cache, eviction starts only once the cache is full, however the keys hash; expired
 *       entries are dropped before live entries; and a write never evicts the entry that it wrote. The same holds for a
 *       maximum weight, and for a new maximum once {@code setMaximum} has returned.
 *   <li><b>LRU, by default.</b> Eviction is in exact least-recently-used order for a single thread and a cache built
 *       with a maximum of up to 1,000 that stays within that, and in approximate order otherwise. {@link
 *       dev.lapse.Eviction#ADAPTIVE} gives up this point and keeps all the others.
 *   <li><b>No global lock.</b> A read of a live entry never waits for a lock, unless
 *       {@link dev.lapse.CacheBuilder#refreshWait} asks it to wait for a refresh. Writers and the reaper lock one
 *       segment at a time, and the reaper holds the lock for a bounded batch of work. A small cache has a single
 *       segment. {@code count} may block writers for an instant.
 *   <li><b>Your code runs outside the locks.</b> The exceptions are the clock, and the {@code hashCode} and
 *       {@code equals} methods of keys and tags (and {@code compareTo}, when many hashes collide); these must not call
 *       the cache. The map view's {@code compute} and {@code merge} run one at a time for each key, but no other call
 *       waits for them. An exception from a listener is logged to the {@link java.lang.System.Logger} named
 *       {@code dev.lapse}. Nothing that your code throws damages the cache, except a stack overflow that occurs inside
 *       the cache: that can leave a segment locked, as it could a {@code ReentrantLock}, and then holds up only the
 *       calls that need that segment. The cache guards against
 *       loaders that recurse without end, by checking for free stack space before a nested load. It does not guard
 *       against other recursion, such as through an update function.
 *   <li><b>No value is dropped in silence.</b> The listener is notified once of each value that leaves, and of each
 *       that the cache was given or has loaded but could not store. See {@link dev.lapse.RemovalListener}.
 *   <li><b>One release for each value that the cache owns.</b> With {@link dev.lapse.CacheBuilder#onRelease}, each
 *       value that the cache was given or has loaded is released exactly once, after it has left the cache, or failed
 *       to enter it, and its last {@link dev.lapse.Lease} has been closed. A lease changes neither a deadline nor the
 *       bound. If a key's old value has no open lease, its release ends before the key's loader starts again.
 *   <li><b>Bounded work.</b> No call is kept busy for as long as other threads make work for it, or handles more than a
 *       bounded number of timers that are not due. A timer whose entry has been renewed is due at the old deadline. An
 *       update is the exception: it runs again for as long as other writes come first.
 *   <li><b>No deadlock of the cache's making.</b> Listeners, loaders and releasers may call any method of any cache.
 *       Blocking loaders that would wait for each other for ever get an {@link java.lang.IllegalStateException}.
 *   <li><b>Failures stay contained.</b> A call that meets an {@link java.lang.OutOfMemoryError} has either taken effect
 *       or not, and every promise holds afterwards; a call on many keys, such as {@code clear}, may stop half way and
 *       can be made again. A full heap can still delay notifications until the next write or {@code cleanUp}. It can
 *       keep the cache from seeing, and so from releasing, a value that a loader returns. And it can break for good a class of the JDK that the JVM is using for the first time.
 *       A cache whose lock is stuck, or whose listener or refreshes hang, does not stop the expiry, notifications or
 *       refreshes of other caches.
 *   <li><b>Edge cases.</b> A write whose lifetime is already over removes the old value and stores nothing. So does
 *       every write to a cache whose maximum is zero. A lifetime that is too long to represent saturates instead of
 *       overflowing. A null argument, an array as a key, and an option or a call that cannot work throw at once, name
 *       the cause, and change nothing.
 *   <li><b>One clock, which may step forward or back.</b> On the default clock, a duration follows the time that has
 *       really passed, even if the wall clock is set back or the machine is suspended, and an instant follows the wall
 *       clock. A step back of up to 20 ms is not noticed. A step forward cannot be told from a suspension, and counts as
 *       time that has passed. On a clock of your own, every deadline follows that clock.
 *   <li><b>Nothing leaks.</b> All caches share one reaper, a daemon thread that refers to them weakly. A cache on the
 *       default clock costs it nothing while nothing is due. It ends once every cache is past its last deadline, or has
 *       been cleared, closed or collected. A write that adds an entry removes a few that have expired, so memory follows
 *       the live entries even without the reaper. A cache gives its memory back once most of its entries have left. Closing a cache is optional, unless it has values to release.
 * </ol>
 *
 * <p><b>Implementation note:</b> a nested load checks for 10 to 35 KB of free stack.
 */
@NullMarked
package dev.lapse;

import org.jspecify.annotations.NullMarked;
