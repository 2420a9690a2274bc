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
 * engine.load         loads and refreshes
 * engine.sizing       the estimates of hit rates at other maximums
 * engine.store        segments, entries, placeholders, reads, writes, capacity, the exact count, tags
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
 * a read is a hit         store.Reader.get
 * a set takes effect      store.Writer.set, then InPlaceWriter, or LockedWriter.tryInsert and Segment.put
 * an entry leaves         store.Segment.remove, or Segment.put if a new entry replaces it
 * a victim is chosen      store.Evictor, which asks the policy
 * a missing key loads     load.ReadThrough.refreshOrLoad; the overview of that package lists the steps
 * an update runs          AtomicUpdates
 * a value is released     store.TrackedValue
 * </pre>
 *
 * <h2>What a key has in its segment's map</h2>
 *
 * <pre>
 * present      an entry with a value, live or expired; it is also in the order and (if it can expire) the wheel
 * writing      present, and an in-place writer has the entry's lock; other writers wait for it
 * pinned       present, and the holder of the segment's lock has the entry's lock
 * sealed       pinned and found expired; a reader can no longer extend its idle timeout
 * left         an entry that has no value, and never will again; it is being taken out
 * placeholder  no value: the key is loading or, with a deadline, is known to be absent
 * </pre>
 *
 * Readers ignore the entry's lock, and take a placeholder for a miss. A write or removal ends a placeholder by taking
 * its place, and a load is stored only if its placeholder is still there. A refresh's placeholder hangs from its entry,
 * which is then no longer overwritten in place. The thread that takes or overwrites a value posts its one notification.
 *
 * <h2>Locks and waits</h2>
 *
 * A thread holds one segment's lock at a time. Under it, it may take an entry's lock or the monitor of a load, of a
 * release table or of the array of maps, never the reverse. The only code of the user's that runs under a lock is the
 * clock and the {@code hashCode}, {@code equals} and {@code compareTo} of keys and tags. Nothing is logged under a
 * lock.
 *
 * <p>A thread waits for the user's code on another thread only through {@code background.Waits}, which parks it and
 * finds cycles. That includes {@code KeyLocks}, which guard no data. Sizing has a lock of its own, under which it uses
 * only its own stores.
 *
 * <pre>
 * what                          written by                        read by
 * a segment's map               its lock's holder                 anyone
 * wheel, order, entries' links  its lock's holder                 the same (the next victim: anyone, as a hint)
 * placeholders, tag lists       its lock's holder                 the same (a placeholder's filters and end: anyone)
 * size, nextDue                 its lock's holder                 anyone; count validates the lock's version
 * an entry's value              the entry lock's holder           anyone, after the deadline
 * an entry's deadline           the same, or an idle read; by CAS anyone
 * an entry's stamp              anyone, unsynchronized            anyone
 * epoch counts                  writers, and sampled hits         anyone
 * the counter of an exact LRU   anyone, until threads contend     anyone
 * the capacity in use           a Reservation, by CAS             anyone
 * a tracked value's users       anyone, by CAS                    anyone
 * </pre>
 *
 * <h2>When memory runs out</h2>
 *
 * A step allocates what it needs, such as a notification, before its first change. Between the first change and the
 * last it calls only code that does not throw {@code OutOfMemoryError}. What follows a change, such as waking the
 * reaper, is left to the next call if it fails.
 *
 * <h2>Where each operation takes effect</h2>
 *
 * <pre>
 * get, a hit        the lookup, or the in-place write of the value if that came later
 * get, extending    the compare-and-set of the deadline, under an idle timeout
 * get, a miss       the lookup that found nothing, or sealing the expired entry
 * set, in place     publishing the new value in the entry
 * set, otherwise    the map's put; any eviction comes first, as a removal of its own
 * set, conditional  as set, with the old entry locked from the comparison on
 * remove            taking the value
 * count, weight     the clock reading during which no segment changed and nothing was due
 * </pre>
 *
 * An in-place write needs no segment's lock because it neither adds nor removes an entry, and never moves a deadline
 * earlier: the size stays the same, {@code nextDue} remains a lower bound, and the entry's timer is scheduled again
 * when it fires. An in-place write to an entry that is just being replaced counts as coming right before the
 * replacement. One that reaches an entry after its deadline, having read the clock before, counts as coming right
 * before the deadline: any call that has seen the entry expired has also removed it.
 */
@NullMarked
package dev.lapse.engine;

import org.jspecify.annotations.NullMarked;
