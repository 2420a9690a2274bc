package dev.lapse.engine.background;

import java.security.AccessController;
import java.security.PrivilegedAction;

/** A daemon thread that serves all caches, and so inherits nothing from the thread that happens to start it. */
final class SharedThread extends Thread {
    @SuppressWarnings("ThreadPriorityCheck")
    private SharedThread(String name, Runnable task) {
        super(rootGroup(), task, name, 0, false);
        setDaemon(true);
        setPriority(NORM_PRIORITY);
        setContextClassLoader(SharedThread.class.getClassLoader());
    }

    @SuppressWarnings("removal")
    static Thread create(String name, Runnable task) {
        if (Runtime.version().feature() >= 24) {
            return new SharedThread(name, task);
        }
        // Before Java 24, a new thread also holds the class loaders of all code on its creator's stack.
        return AccessController.doPrivileged(new PrivilegedAction<Thread>() {
            @Override
            public Thread run() {
                return new SharedThread(name, task);
            }
        });
    }

    private static ThreadGroup rootGroup() {
        ThreadGroup root = currentThread().getThreadGroup();
        while (root.getParent() != null) {
            root = root.getParent();
        }
        return root;
    }
}
