/**
 * The engine behind {@code Cache} and {@code TtlStore}. Not exported and not API: a name here is public only so that
 * {@code dev.lapse} and the tests can reach it.
 *
 * <p>Its goals, in order: never serve an expired entry; count exactly and hold the bound; let a hit cost one map lookup
 * and one clock reading; stay small.
 *
 * <h2>Order of reading</h2>
 *
 * {@code Entry}, {@code Engine}, {@code Segment}; then {@code TimerWheel} and {@code Counter} for expiry; {@code Bound},
 * the {@code Policy} of the cache and the {@code EvictionOrder} of each segment for eviction, with the {@code ReuseModel}
 * behind the adaptive ones; {@code Notices}, {@code Appointment} and {@code Reaper} for the background.
 *
 * <p>Every locked write is a {@code Write} that the {@code Writer} carries out, if need be only on a condition. The
 * layers above rest on that: {@code Atomics} and {@code MapView}; {@code Loading}, {@code LoadRunner} and {@code
 * Refresher}, with a {@code LoadTable} in each segment; {@code TagView}, with a {@code TagIndex} in each. {@code Rules}
 * runs the user's functions beforehand, and {@code ExtendedEntry} has the fields that only some caches need.
 *
 * <h2>An entry's states</h2>
 *
 * <pre>
 * present  holds a value, live or expired; is in the map, the order and (if it can expire) the wheel
 * held     present, and one thread is renewing it or deciding whether it stays; readers pass, writers wait
 * left     holds nothing, for good; out of the order and the wheel, and about to be out of the map
 * </pre>
 *
 * Whoever takes an entry's value, or overwrites it, posts its one notice.
 *
 * <h2>Locks</h2>
 *
 * A thread takes a segment's lock and then, for a few instructions, an entry's hold; never the reverse. Only {@code
 * count} takes several segments' locks, in ascending order. Under a lock runs no code of the user's except the clock
 * and the {@code hashCode} and {@code equals} of keys and tags, and nothing is logged.
 *
 * <pre>
 * what                          written by                        read by
 * a segment's map               its lock's holder                 anyone
 * wheel, order, entries' links  its lock's holder                 the same (the order's ends: anyone, as a hint)
 * loads, markers, tag lists     its lock's holder                 the same
 * size, nextDue                 its lock's holder                 anyone; count validates the lock's version
 * an entry's value, deadline    its hold's owner, or one CAS      anyone: deadline first, then value
 * an entry's stamp, under LRU   anyone, racily                    anyone
 * the same, if adaptive         its lock's holder                 anyone
 * the room in use               a segment lock's holder, by CAS   anyone
 * </pre>
 *
 * <h2>Where each operation takes effect</h2>
 *
 * <pre>
 * get, a hit        the lookup, or the renewal that wrote the value if that came later
 * get, extending    the compare-and-set of the deadline, under an idle timeout
 * get, a miss       the lookup that found nothing, or taking the expired value under the lock
 * set, renewing     showing the new value in the entry's hold
 * set, otherwise    the map's put; any eviction comes first, as a removal of its own
 * set, conditional  as set, with the old entry held from the comparison on
 * remove            taking the value
 * count             the clock reading during which no segment changed and nothing was due
 * </pre>
 *
 * A renewal needs no lock because it neither adds nor removes an entry and only moves a deadline later: the size
 * stands, {@code nextDue} remains a lower bound, and the wheel refiles the entry when its old slot fires. One that
 * lands on an entry just as that is being replaced counts as coming right before the replacement.
 */
@NullMarked
package dev.lapse.engine;

import org.jspecify.annotations.NullMarked;
