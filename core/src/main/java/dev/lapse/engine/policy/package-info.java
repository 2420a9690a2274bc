/**
 * The choice of what to evict. It works on {@code Node}s and knows nothing of entries, segments or locks. A policy only
 * gives advice: a race here can cost hits, but cannot break the maximum.
 *
 * <p>A cache has one {@code EvictionPolicy}. The policy creates one {@code EvictionOrder} for each part of the cache,
 * which keeps that part's nodes in order and offers a victim. The policy compares the victims of different orders.
 *
 * <pre>
 * policy           its orders               built on
 * LruPolicy        EpochLru                 Epochs
 * SmallLru         itself                   ExactLru, and later LruPolicy
 * AdaptivePolicy   AdaptiveOrder            Epochs, Usage, Ages, ReuseSample, ReuseModel, Sweep, GhostTable
 * </pre>
 *
 * <p>Every order keeps its nodes in {@code NodeList}s, which it allocates when it is created.
 *
 * <h2>Adding a policy</h2>
 *
 * <ol>
 *   <li>Add a constant to {@code dev.lapse.Eviction}.
 *   <li>Extend {@code EvictionPolicy} and implement {@code EvictionOrder} here. {@code LruPolicy} with {@code EpochLru}
 *       is the shortest example.
 *   <li>Add the case to {@code EvictionPolicy.create}. Nothing else in the engine changes.
 *   <li>Add it where the tests and {@code replay} list the policies; search for {@code Eviction.ADAPTIVE}.
 * </ol>
 *
 * <p>A node gives a policy two links and a stamp of three bytes. Anything more makes every entry of every cache larger.
 */
@NullMarked
package dev.lapse.engine.policy;

import org.jspecify.annotations.NullMarked;
