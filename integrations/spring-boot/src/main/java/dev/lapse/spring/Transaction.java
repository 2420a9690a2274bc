package dev.lapse.spring;

import java.util.LinkedHashMap;
import java.util.Map;

/** What the caches know of one transaction. Any thread may read its state; only its own thread calls the rest. */
final class Transaction {
    enum State {
        OPEN,
        COMMITTED,

        /** It was rolled back, wholly or to a savepoint, or its outcome is unknown. */
        FAILED
    }

    /** The owner of its changes in a {@link ChangeLog}. */
    final long id = ChangeLog.tick();

    /** A time at or before its beginning. It may see the rows as they were then. */
    final long began;

    final boolean isReadOnly;

    /** True once Spring has made its last call about this transaction. */
    boolean hasCompleted;

    private final Map<SharedScope, TransactionScope> scopes = new LinkedHashMap<>();
    private volatile State state = State.OPEN;
    private boolean hasUndoneWrites;

    Transaction(long began, boolean isReadOnly) {
        this.began = began;
        this.isReadOnly = isReadOnly;
    }

    State state() {
        return state;
    }

    TransactionScope scopeOf(SharedScope cache) {
        return state == State.OPEN
                ? scopes.computeIfAbsent(cache, same -> new TransactionScope(this, same))
                : new TransactionScope(this, cache);
    }

    /** Nothing is stored from then on, because a persistence context keeps the changes that the database has undone. */
    void rollBackToSavepoint() {
        hasUndoneWrites = true;
        scopes.values().forEach(TransactionScope::forgetValues);
    }

    /** Does nothing if the transaction has ended already. */
    void end(State outcome) {
        if (state == State.OPEN) {
            state = hasUndoneWrites && outcome == State.COMMITTED ? State.FAILED : outcome;
            scopes.values().forEach(TransactionScope::end);
            scopes.clear();
        }
    }
}
