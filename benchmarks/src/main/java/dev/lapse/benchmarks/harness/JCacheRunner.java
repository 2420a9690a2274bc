package dev.lapse.benchmarks.harness;

import dev.lapse.benchmarks.caches.JCacheAdapter;
import dev.lapse.benchmarks.caches.JCacheAdapter.ProviderKind;
import dev.lapse.benchmarks.caches.Value;

/** Makes one kind of JCache call, for keys that are all present. */
public final class JCacheRunner extends AbstractRunner {
    private final Call call;
    private final Object[] requests;

    public enum Call {
        GET,
        PUT,
        INVOKE
    }

    /** Takes the enums by name, as each {@link IsolatedLoader} has its own copy of them. */
    public JCacheRunner(String provider, String call, boolean expires, Object[] requests, int threads) {
        super(new JCacheAdapter(ProviderKind.valueOf(provider), Variant.PLAIN.maximum(), expires), threads);
        this.call = Call.valueOf(call);
        this.requests = requests;
        Workload.fill(cache, Workload.READ.initialKeys(Variant.PLAIN, Variant.PLAIN.maximum(), requests));
    }

    /** Returns a runner from a new class loader. */
    public static Runner isolated(ProviderKind provider, Call call, boolean expires, Object[] requests, int threads)
            throws ReflectiveOperationException {
        return new IsolatedLoader(null)
                .newRunner(JCacheRunner.class, provider.name(), call.name(), expires, requests, threads);
    }

    @Override
    long step(int position) {
        if (call != Call.INVOKE) {
            return (call == Call.GET ? Workload.READ : Workload.UPDATE).step(cache, Variant.PLAIN, requests, position);
        }
        Object key = requests[position & (Workload.REQUESTS - 1)];
        cache.merge(key, Value.forKey(key));
        return 0;
    }

    @Override
    public void becomeIdle() {
        if (call == Call.GET && writesAndMisses.sum() > 0) {
            throw new IllegalStateException("a read missed, though all keys fit in the cache");
        }
    }
}
