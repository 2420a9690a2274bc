package dev.lapse.engine.store;

import dev.lapse.engine.base.ShrinkingMap;
import dev.lapse.engine.base.Warnings;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One segment's entries by tag, for the holder of its lock. Each tag has a circular list of its entries, so an entry
 * leaves without a search, and a tag with one entry costs no set of its own.
 */
final class TagIndex<K, V> {
    final ShrinkingMap<Object, Link<K, V>> heads = new ShrinkingMap<>();
    private final Warnings warnings;

    TagIndex(Warnings warnings) {
        this.warnings = warnings;
    }

    /** An entry's place in one tag's list, or that list's head. */
    static final class Link<K, V> {
        private final Object tag;

        /** Null in a head. */
        private final @Nullable Entry<K, V> entry;

        /** The same entry's place under its next tag. */
        final @Nullable Link<K, V> sibling;

        private Link<K, V> previous = this;
        private Link<K, V> next = this;

        private Link(Object tag, @Nullable Entry<K, V> entry, @Nullable Link<K, V> sibling) {
            this.tag = tag;
            this.entry = entry;
            this.sibling = sibling;
        }
    }

    /** Any thread may call this for an entry that it found in the map. */
    static <K, V> boolean carries(Entry<K, V> entry, Object tag) {
        for (Link<K, V> link = extended(entry).tags; link != null; link = link.sibling) {
            if (link.tag.equals(tag)) {
                return true;
            }
        }
        return false;
    }

    /** If a tag throws, the entry stays indexed under the earlier tags, and the caller must {@link #remove} it. */
    void add(Entry<K, V> entry, Set<?> tags) {
        for (Object tag : tags) {
            Link<K, V> known = heads.get(tag);
            Link<K, V> head = known != null ? known : new Link<>(tag, null, null);
            Link<K, V> link = new Link<>(head.tag, entry, extended(entry).tags);
            join(head.previous, link);
            join(link, head);
            extended(entry).tags = link;
            if (known == null) {
                heads.put(tag, head);
            }
        }
    }

    void remove(Entry<K, V> entry) {
        for (Link<K, V> link = extended(entry).tags; link != null; link = link.sibling) {
            Link<K, V> previous = link.previous;
            join(previous, link.next);
            join(link, link);
            if (previous.next == previous) {
                try {
                    if (heads.get(link.tag) == previous) {
                        heads.remove(link.tag);
                    }
                } catch (Throwable tagFailed) {
                    warnings.postKeyFailure(tagFailed);
                }
            }
        }
    }

    List<Entry<K, V>> entriesWith(Object tag) {
        Link<K, V> head = heads.get(tag);
        return head == null ? List.of() : members(head);
    }

    List<Entry<K, V>> members(Link<K, V> head) {
        List<Entry<K, V>> entries = new ArrayList<>();
        for (Link<K, V> link = head.next; link.entry != null; link = link.next) {
            entries.add(link.entry);
        }
        return entries;
    }

    private static <K, V> void join(Link<K, V> first, Link<K, V> second) {
        first.next = second;
        second.previous = first;
    }

    private static <K, V> ExtendedEntry<K, V> extended(Entry<K, V> entry) {
        return (ExtendedEntry<K, V>) entry;
    }
}
