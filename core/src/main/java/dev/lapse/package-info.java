/**
 * A concurrent in-memory cache with per-entry lifetimes and a hard bound. {@link dev.lapse.Cache} has a clock and frees
 * expired entries in the background; {@link dev.lapse.TtlStore} is the same engine with the time as an argument.
 *
 * <h2>The contract</h2>
 *
 * <ol>
 *   <li><b>Never late.</b> An entry has expired when {@code now >= deadline}. No call returns, counts or lists it then,
 *       whether or not its memory has been freed. A read that finds it removes it. The one way to opt out
 *       is a {@link dev.lapse.CoarseClock} that can fall behind, such as {@link dev.lapse.CoarseClock#ticking}.
 *   <li><b>Never early.</b> Until its deadline, only a removal, a write or an eviction ends an entry. Value and
 *       deadline change together. Times are whole milliseconds, rounded down.
 *   <li><b>Linearizable.</b> {@code count} and each read, write and removal of one key take effect at one instant
 *       of the call, and so does expiry. A TTL starts at a clock reading made during the call. An eviction is a removal
 *       of its own within the write that needs the room. A load is a miss and then, unless it is beaten, a write.
 *       {@code clear}, {@code getAll}, the views of a tag and iteration are not atomic.
 *   <li><b>An exact count.</b> {@code count} does not scan. As time moves forward its amortized cost is a small
 *       constant plus the timers that have come due and that the reaper has not yet handled.
 *   <li><b>A hard bound.</b> The maximum is one figure for the whole cache, and nobody sees it exceeded. With one
 *       thread, eviction starts only when the cache is full, whatever the hashes; expired entries go before live ones;
 *       and a write never evicts its own entry. The same holds for a maximum weight.
 *   <li><b>LRU, by default.</b> The order is exact for one thread and a maximum of up to 1,000, and approximate
 *       otherwise. {@link dev.lapse.Eviction#ADAPTIVE} gives up this point and no other.
 *   <li><b>No global lock.</b> A read of a live entry takes no lock that it would wait for. Writers and the reaper lock
 *       one segment at a time, the reaper for a bounded batch. A small cache is one segment. {@code count} may hold
 *       writers off for an instant.
 *   <li><b>Your code runs outside the locks</b>, except the clock and the {@code hashCode} and {@code equals} of keys and
 *       tags (and {@code compareTo}, where many hashes collide), which must not call the cache.
 *       What a listener throws goes to the {@link java.lang.System.Logger} named {@code dev.lapse}.
 *       Nothing that your code throws damages the cache. The one exception is a stack overflow that strikes
 *       inside the cache, which can leave a segment locked, as it could a {@code ReentrantLock}. Loaders that recurse
 *       without end are guarded against, as a nested load first checks for 10 to 35 KB of stack. Other recursion, such
 *       as through an update function, is not.
 *   <li><b>One notice for each stored value that leaves</b>; see {@link dev.lapse.RemovalListener}.
 *   <li><b>Edges.</b> A write whose lifetime is already over removes the old value and stores nothing. So does any
 *       write under a maximum of zero. Lifetimes too long to represent saturate. A null or a senseless option throws at
 *       once, with the argument's name, and changes nothing.
 *   <li><b>One clock, which may step either way.</b> Deadlines are instants on it. On the default wall clock a deadline
 *       holds across a suspend, and a step back lengthens TTLs; see {@link dev.lapse.Clocks#monotonic()}.
 *   <li><b>Nothing leaks.</b> All caches share one daemon reaper, which holds them weakly, wakes once a second while
 *       nothing is due, and ends when no cache has a timer left. Closing a cache is optional.
 * </ol>
 */
@NullMarked
package dev.lapse;

import org.jspecify.annotations.NullMarked;
