/**
 * The engine behind {@code Cache} and {@code TtlStore}. It is not exported and not API: a name is public only so that a
 * layer above it can use it.
 *
 * <p>Its goals, in order: never serve an expired entry; count exactly and keep to the maximum; let a hit cost one map
 * lookup and one clock reading; stay small.
 *
 * <h2>Layers</h2>
 *
 * Each package uses only those below it, which {@code ArchitectureTest} checks.
 *
 * <pre>
 * engine              the public calls: argument checks, atomic updates, the map and tag views
 * engine.load         loads, refresh, the markers of absent keys
 * engine.store        segments, entries, reads and writes, capacity, the exact count, the tag index
 * engine.policy       the order of eviction, and how to add a policy
 * engine.timer        the timing wheel
 * engine.background   the reaper, the delivery of notifications, the shared threads
 * engine.base         time, deadlines, settings, statistics, the log
 * </pre>
 *
 * <h2>Where to start reading</h2>
 *
 * <pre>
 * a call arrives          EngineCache
 * a read is a hit         store.Reader.liveValue
 * a set takes effect      store.Writer.tryRenew, or store.Writer.tryStore and then store.Segment.put
 * an entry leaves         store.Segment.onLeft
 * a victim is chosen      store.Evictor, which asks the policy
 * a missing key loads     load.ReadThrough
 * </pre>
 *
 * <h2>An entry's states</h2>
 *
 * <pre>
 * present  has a value, live or expired; is in the map, the order and (if it can expire) the wheel
 * held     present, and one thread is renewing it or deciding whether it stays; readers go on, writers wait
 * left     has no value, and never will again; is being taken out of the map, the order and the wheel
 * </pre>
 *
 * The thread that takes an entry's value, or overwrites it, posts its one notification.
 *
 * <h2>Locks</h2>
 *
 * A thread takes a segment's lock and then, for a few instructions, an entry's hold; never the reverse. Only {@code
 * count} takes several segments' locks, in ascending order. The only code of the user's that runs under a lock is the
 * clock and the {@code hashCode} and {@code equals} of keys and tags. Nothing is logged under a lock.
 *
 * <pre>
 * what                          written by                        read by
 * a segment's map               its lock's holder                 anyone
 * wheel, order, entries' links  its lock's holder                 the same (the order's ends: anyone, as a hint)
 * loads, markers, tag lists     its lock's holder                 the same
 * size, nextDue                 its lock's holder                 anyone; count validates the lock's version
 * an entry's value, deadline    its hold's owner, or one CAS      anyone: deadline first, then value
 * an entry's stamp, under LRU   anyone, unsynchronized            anyone
 * the same, if adaptive         its lock's holder                 anyone
 * the capacity in use           a Reservation, by CAS             anyone
 * </pre>
 *
 * <h2>Where each operation takes effect</h2>
 *
 * <pre>
 * get, a hit        the lookup, or the renewal that wrote the value if that came later
 * get, extending    the compare-and-set of the deadline, under an idle timeout
 * get, a miss       the lookup that found nothing, or taking the expired value under the lock
 * set, renewing     publishing the new value in the entry's hold
 * set, otherwise    the map's put; any eviction comes first, as a removal of its own
 * set, conditional  as set, with the old entry held from the comparison on
 * remove            taking the value
 * count             the clock reading during which no segment changed and nothing was due
 * </pre>
 *
 * A <i>renewal</i> overwrites a live entry in place. It needs no lock because it neither adds nor removes an entry, and
 * only moves a deadline later: the size stays the same, {@code nextDue} remains a lower bound, and the entry's timer is
 * scheduled again when it fires. A renewal of an entry that is just being replaced counts as coming right before the
 * replacement.
 */
@NullMarked
package dev.lapse.engine;

import org.jspecify.annotations.NullMarked;
