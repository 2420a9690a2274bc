package dev.lapse.benchmarks.commands;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** A command that prints results to standard output and progress to standard error. */
public abstract class ReportingCommand implements Callable<Integer> {
    @Spec
    @SuppressWarnings("NullAway.Init")
    CommandSpec spec;

    private int exitCode = ExitCode.OK;

    protected abstract void run() throws Exception;

    @Override
    public final Integer call() throws Exception {
        run();
        return exitCode;
    }

    @SuppressWarnings("AnnotateFormatMethod") // Tables build their formats from column widths.
    protected final void print(String format, Object... arguments) {
        spec.commandLine().getOut().println(String.format(Locale.ROOT, format, arguments));
    }

    protected final void progress(String message) {
        spec.commandLine().getErr().println(message);
    }

    /** Lets the command finish, but with a non-zero exit. */
    protected final void fail(String message) {
        progress("error: " + message);
        exitCode = ExitCode.SOFTWARE;
    }

    protected final ParameterException badInput(String message) {
        return new ParameterException(spec.commandLine(), message);
    }

    /** Returns the values of an option as the user typed them. */
    protected final List<String> typedValues(String option) {
        return spec.findOption(option).stringValues();
    }

    protected final void checkRange(String option, long value, long least, long most) {
        if (value < least || value > most) {
            throw badInput(option + " must be from " + least + " to " + most + ", not " + value);
        }
    }

    protected final void checkChartFile(@Nullable Path file) {
        if (file != null && (Files.isDirectory(file) || !Files.isDirectory(file.resolveSibling(".")))) {
            throw badInput("--chart must name a file in a folder that exists, not " + file);
        }
    }

    protected static String platform() {
        return "Java " + Runtime.version().feature() + ", "
                + Runtime.getRuntime().availableProcessors() + " cores";
    }
}
