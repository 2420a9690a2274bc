package dev.lapse.spring;

import java.util.concurrent.Callable;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import org.springframework.transaction.support.DefaultTransactionStatus;

/** Spring's own handling of transactions, with no database behind it. */
@SuppressWarnings("serial")
final class Transactions extends AbstractPlatformTransactionManager {
    enum Ending {
        COMMIT,
        ROLLBACK,
        READ_ONLY_ROLLBACK
    }

    static void run(Ending ending, Callable<?> work) throws Exception {
        Transactions manager = new Transactions();
        DefaultTransactionDefinition definition = new DefaultTransactionDefinition();
        definition.setReadOnly(ending == Ending.READ_ONLY_ROLLBACK);
        TransactionStatus status = manager.getTransaction(definition);
        try {
            work.call();
        } finally {
            if (ending != Ending.COMMIT) {
                status.setRollbackOnly();
            }
            manager.commit(status);
        }
    }

    @Override
    protected Object doGetTransaction() {
        return new Object();
    }

    @Override
    protected void doBegin(Object transaction, TransactionDefinition definition) {}

    @Override
    protected void doCommit(DefaultTransactionStatus status) {}

    @Override
    protected void doRollback(DefaultTransactionStatus status) {}
}
