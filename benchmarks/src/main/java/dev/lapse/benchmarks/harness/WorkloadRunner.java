package dev.lapse.benchmarks.harness;

import dev.lapse.benchmarks.caches.CacheKind;

/** Runs a {@link Workload} and {@link Variant} on one {@link CacheKind}. */
public final class WorkloadRunner extends AbstractRunner {
    private final Workload workload;
    private final Variant variant;
    private final Object[] requests;

    /** Takes the constants by name, as each {@link IsolatedLoader} has its own copy of their enums. */
    public WorkloadRunner(String kind, String workload, String variant, Object[] requests, int threads) {
        super(Workload.valueOf(workload).prepare(CacheKind.valueOf(kind), Variant.valueOf(variant), requests), threads);
        this.workload = Workload.valueOf(workload);
        this.variant = Variant.valueOf(variant);
        this.requests = requests;
    }

    /** Returns a runner from a new class loader. */
    public static Runner isolated(CacheKind kind, Workload workload, Variant variant, Object[] requests, int threads)
            throws ReflectiveOperationException {
        return new IsolatedLoader(null)
                .newRunner(WorkloadRunner.class, kind.name(), workload.name(), variant.name(), requests, threads);
    }

    @Override
    long step(int position) {
        return workload.step(cache, variant, requests, position);
    }
}
