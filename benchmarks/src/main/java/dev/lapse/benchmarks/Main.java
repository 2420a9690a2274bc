package dev.lapse.benchmarks;

import dev.lapse.benchmarks.commands.AllocationCommand;
import dev.lapse.benchmarks.commands.CompareCommand;
import dev.lapse.benchmarks.commands.CountCommand;
import dev.lapse.benchmarks.commands.CountCostCommand;
import dev.lapse.benchmarks.commands.ExpiryDelayCommand;
import dev.lapse.benchmarks.commands.FootprintCommand;
import dev.lapse.benchmarks.commands.JCacheCommand;
import dev.lapse.benchmarks.commands.LatencyCommand;
import dev.lapse.benchmarks.commands.MassExpiryCommand;
import dev.lapse.benchmarks.commands.MatrixCommand;
import dev.lapse.benchmarks.commands.RedisCommand;
import dev.lapse.benchmarks.commands.SaveCommand;
import dev.lapse.benchmarks.commands.SizingCostCommand;
import dev.lapse.benchmarks.commands.SpringCommand;
import dev.lapse.benchmarks.commands.SpringRedisCommand;
import dev.lapse.benchmarks.commands.StartUpCommand;
import dev.lapse.benchmarks.commands.TagsCommand;
import dev.lapse.benchmarks.replay.ReplayCommand;
import dev.lapse.benchmarks.replay.SizingCommand;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The command line of {@code benchmarks.jar}. */
@Command(
        name = "benchmarks.jar",
        description = "Runs Lapse beside other caches.",
        scope = ScopeType.INHERIT,
        sortOptions = false,
        subcommands = {
            ReplayCommand.class,
            MatrixCommand.class,
            CompareCommand.class,
            LatencyCommand.class,
            StartUpCommand.class,
            CountCommand.class,
            CountCostCommand.class,
            TagsCommand.class,
            SaveCommand.class,
            FootprintCommand.class,
            AllocationCommand.class,
            SizingCommand.class,
            SizingCostCommand.class,
            ExpiryDelayCommand.class,
            MassExpiryCommand.class,
            SpringCommand.class,
            SpringRedisCommand.class,
            JCacheCommand.class,
            RedisCommand.class
        })
public final class Main {
    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            description = "Show this help.")
    boolean help;

    private Main() {}

    /** Returns the parser, which reports bad input in one line. */
    static CommandLine commandLine() {
        return new CommandLine(new Main())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExpandAtFiles(false)
                .setParameterExceptionHandler((problem, arguments) -> {
                    CommandLine command = problem.getCommandLine();
                    String choices = String.join(", ", command.getSubcommands().keySet());
                    command.getErr()
                            .println(
                                    "error: " + problem.getMessage() + (choices.isEmpty() ? "" : " (" + choices + ")"));
                    return ExitCode.USAGE;
                });
    }

    public static void main(String[] arguments) {
        System.exit(commandLine().execute(arguments));
    }
}
