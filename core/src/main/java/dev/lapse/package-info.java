/**
 * A concurrent in-memory cache with a lifetime for each entry and a strict maximum size. {@link dev.lapse.Cache} reads
 * a clock and frees expired entries in the background. {@link dev.lapse.LoadingCache} adds a loader to it.
 * {@link dev.lapse.TtlStore} is the same cache with the time passed as an argument.
 *
 * <h2>The contract</h2>
 *
 * <p>An entry's <i>deadline</i> is the instant at which it expires, and the entry is <i>live</i> until then. A
 * <i>segment</i> is a part of the cache that has its own lock. The <i>reaper</i> is the background thread that frees
 * expired entries. The page {@code docs/failure-modes.md} gives the limits of these promises, and what happens on a
 * full heap, after a stack overflow, and when a clock is set.
 *
 * <ol>
 *   <li><b>Never late.</b> An entry has expired when {@code now >= deadline}. From then on no call returns, counts or
 *       lists it. A TTL follows the time that has really passed, and an instant follows the wall clock. The only way
 *       to opt out is a {@link dev.lapse.CoarseClock} that can fall behind.
 *   <li><b>Never early.</b> Before its deadline, an entry leaves only through a removal, a write or an eviction. An
 *       entry's value and deadline change together. Times are whole milliseconds, rounded down.
 *   <li><b>Linearizable.</b> {@code count}, {@code weight}, and each read, write and removal of a single key, take
 *       effect at one instant during the call, and so do an expiry and an eviction. A load is a miss followed by a
 *       write, unless a write or removal comes in between. Calls on many keys, and iteration, are not atomic.
 *   <li><b>An exact count.</b> {@code count} does not scan the entries. It costs a small constant, plus the timers
 *       that are due and that the reaper has not yet handled.
 *   <li><b>A hard bound.</b> No caller ever sees the maximum exceeded. When a single thread uses the cache, eviction
 *       starts only once the cache is full, expired entries go before live ones, and a write never evicts its own
 *       entry. By default the least recently used entry goes: exactly so for one thread and a maximum of up to 1,000.
 *   <li><b>No value is dropped in silence.</b> The {@linkplain dev.lapse.RemovalListener listener} is notified once of
 *       each value that leaves or could not be stored. With {@link dev.lapse.CacheBuilder#onRelease}, each such value
 *       is released exactly once, after its last {@link dev.lapse.Lease} has been closed.
 *   <li><b>No global lock, and bounded work.</b> A read of a live entry waits for no lock, and other calls hold one
 *       segment's lock at a time. A waiter parks until it is woken. A wait costs the same however many others wait, and
 *       no call is kept busy for as long as other threads make work for it, except an update that keeps losing a race.
 *   <li><b>Your code runs outside the locks, and cannot deadlock the cache.</b> Listeners, loaders and releasers may
 *       call any method of any cache. Only the clock, and the {@code hashCode}, {@code equals} and {@code compareTo} of
 *       keys and tags, run under a lock, and must not call the cache.
 *   <li><b>Failures stay contained.</b> A call that throws has either taken effect or not, and every promise holds
 *       afterwards. What cannot work, such as a null argument or an array as a key, is refused at once and by name. A
 *       cache whose listener or loader hangs holds up no other cache.
 *   <li><b>Nothing leaks.</b> Memory follows the live entries, even without the reaper. An idle cache on the default
 *       clock costs no processor time, and the shared daemon threads end when no cache needs them. Closing a cache is
 *       optional, unless it has values to release.
 * </ol>
 */
@NullMarked
package dev.lapse;

import org.jspecify.annotations.NullMarked;
