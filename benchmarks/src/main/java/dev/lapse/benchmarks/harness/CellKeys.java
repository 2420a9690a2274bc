package dev.lapse.benchmarks.harness;

/** The keys of a {@link Cell}. They take longer to make than a cache does to fill, so caches and cells share them. */
public final class CellKeys {
    /** The key of each request. */
    final Object[] requests;

    /** The keys with which a new cache is filled. */
    final Object[] initial;

    private final Distribution distribution;

    /** All that the keys depend on. */
    private record Distribution(boolean churn, boolean hotKey, int maximum) {
        Distribution(Cell cell) {
            this(
                    cell.operation().workload == Workload.CHURN,
                    cell.variant() == Variant.HOT_KEY,
                    cell.setting().maximum());
        }
    }

    public CellKeys(Cell cell) {
        Workload workload = cell.operation().workload;
        distribution = new Distribution(cell);
        requests = workload.requests(cell.variant(), distribution.maximum);
        initial = workload.initialKeys(cell.variant(), distribution.maximum, requests);
    }

    /** Tells whether a cell has these same keys. */
    public boolean appliesTo(Cell cell) {
        return distribution.equals(new Distribution(cell));
    }
}
