package dev.lapse.benchmarks.harness;

import java.lang.management.ManagementFactory;
import javax.management.JMException;
import javax.management.ObjectName;

/** Runs the commands of {@code jcmd} on this JVM. */
final class DiagnosticCommands {
    private DiagnosticCommands() {}

    /** Returns the table of live objects by class, after a full collection. */
    static String classHistogram() throws JMException {
        return run("gcClassHistogram", new Object[] {new String[0]}, new String[] {String[].class.getName()});
    }

    /** Tells whether the JIT is compiling a method or has methods queued. It lists each as {@code Class::method}. */
    static boolean isCompiling() throws JMException {
        return run("compilerQueue", new Object[0], new String[0]).contains("::");
    }

    private static String run(String command, Object[] arguments, String[] signature) throws JMException {
        return (String) ManagementFactory.getPlatformMBeanServer()
                .invoke(new ObjectName("com.sun.management:type=DiagnosticCommand"), command, arguments, signature);
    }
}
