package dev.lapse.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.stream.Stream;

/** The exit status and output of one command line. */
public record CommandResult(int exit, String out, String err) {
    public static CommandResult run(String... arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int exit = Main.commandLine()
                .setOut(new PrintWriter(out))
                .setErr(new PrintWriter(err))
                .execute(arguments);
        return new CommandResult(exit, out.toString(), err.toString());
    }

    /** Returns the lines of the output, with single spaces between the columns. */
    public List<String> rows() {
        return out.lines().map(line -> line.strip().replaceAll(" +", " ")).toList();
    }

    /** Returns the numbers after the label in the one row that starts with that label. */
    public List<Double> numbers(String label) {
        assertThat(exit).as(err).isZero();
        List<String> found =
                rows().stream().filter(row -> row.startsWith(label + " ")).toList();
        assertThat(found).as(out).hasSize(1);
        return Stream.of(found.get(0).substring(label.length()).split(" "))
                .filter(column -> column.matches("-?[0-9.]+"))
                .map(Double::valueOf)
                .toList();
    }

    public void assertRefused(String cause) {
        assertThat(exit).isNotZero();
        assertThat(out).isEmpty();
        assertThat(err.lines()).singleElement().asString().startsWith("error: ").contains(cause);
    }
}
