package dev.lapse.spring;

import dev.lapse.spring.Transaction.State;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.Ordered;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Follows each thread's transaction. It keeps Spring's transaction classes, which are optional, out of the other
 * classes.
 *
 * <p>A transaction manager that is a bean reports each beginning. Any other's transaction is first noticed when it uses
 * a cache, and is taken to have begun when its thread was last seen outside a transaction.
 */
final class CurrentTransaction {
    // Both hold only the JDK's types, so that a container's threads do not keep an undeployed application alive.

    /** Spring keeps the transaction alive until its last callback. */
    private static final ThreadLocal<@Nullable WeakReference<Transaction>> LAST_TRANSACTION = new ThreadLocal<>();

    /** No transaction that has yet to be noticed began before this time. */
    private static final ThreadLocal<Long> LAST_SEEN_OUTSIDE = ThreadLocal.withInitial(() -> 0L);

    private CurrentTransaction() {}

    /** Returns this thread's transaction, or null if it has none. */
    static @Nullable Transaction get() {
        return TransactionSynchronizationManager.isActualTransactionActive() ? findOrRegister() : null;
    }

    /** Must be called only outside a transaction, or just before a new one. */
    static void noteOutside() {
        LAST_SEEN_OUTSIDE.set(ChangeLog.now());
    }

    private static Transaction findOrRegister() {
        WeakReference<Transaction> reference = LAST_TRANSACTION.get();
        Transaction last = reference == null ? null : reference.get();
        if (last != null && !last.hasCompleted) {
            return last;
        }
        boolean isRunningLastCallbacks = !TransactionSynchronizationManager.isSynchronizationActive();
        if (last != null && isRunningLastCallbacks) {
            return last;
        }
        Transaction found = new Transaction(
                LAST_SEEN_OUTSIDE.get(), TransactionSynchronizationManager.isCurrentTransactionReadOnly());
        if (isRunningLastCallbacks) {
            found.end(State.FAILED);
        } else {
            TransactionSynchronizationManager.registerSynchronization(new Callbacks(found));
            LAST_TRANSACTION.set(new WeakReference<>(found));
        }
        return found;
    }

    private static final class Callbacks implements TransactionSynchronization {
        private final Transaction own;

        Callbacks(Transaction own) {
            this.own = own;
        }

        /** The application's callbacks then find the caches up to date. */
        @Override
        public int getOrder() {
            return Ordered.HIGHEST_PRECEDENCE;
        }

        @Override
        public void suspend() {
            LAST_TRANSACTION.remove();
        }

        @Override
        public void resume() {
            LAST_TRANSACTION.set(new WeakReference<>(own));
        }

        @Override
        public void savepointRollback(Object savepoint) {
            own.rollBackToSavepoint();
        }

        @Override
        public void afterCommit() {
            own.end(State.COMMITTED);
        }

        @Override
        public void afterCompletion(int status) {
            own.end(status == STATUS_COMMITTED ? State.COMMITTED : State.FAILED);
            own.hasCompleted = true;
            noteOutside();
        }
    }

    /** Makes the application's transaction managers report when a transaction begins. */
    static final class Beginnings implements BeanPostProcessor, TransactionExecutionListener {
        @Override
        public Object postProcessBeforeInitialization(Object bean, String name) {
            if (bean instanceof PlatformTransactionManager && bean instanceof ConfigurableTransactionManager manager) {
                // The manager's own collection may be unmodifiable.
                List<TransactionExecutionListener> listeners =
                        new ArrayList<>(manager.getTransactionExecutionListeners());
                listeners.add(0, this);
                manager.setTransactionExecutionListeners(listeners);
            }
            return bean;
        }

        @Override
        public void beforeBegin(TransactionExecution execution) {
            if (execution.isNewTransaction()) {
                noteOutside();
            }
        }

        @Override
        public void afterBegin(TransactionExecution execution, @Nullable Throwable failure) {
            if (failure == null) {
                get();
            }
        }
    }
}
