package dev.lapse.benchmarks.replay;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The columns that a replay reads: those that the options name, and those that the trace's format implies. */
final class ChosenColumns {
    final Column key;
    final @Nullable Column weight;
    final @Nullable Column op;
    final @Nullable Column time;
    final @Nullable Column ttl;

    /** True if nothing but its words shows that a column holds the operations. */
    final boolean opIsGuessed;

    private final Table table;

    ChosenColumns(Table table, TraceOptions options) throws BadTraceException {
        this.table = table;
        boolean isMonitor = table.format.equals(RedisMonitor.FORMAT);
        if (options.key == null && !isMonitor && !table.format.equals(LineFormat.WHOLE_LINES)) {
            throw new BadTraceException(
                    "seems to have columns. Choose the key's column with --key NAME or --key NUMBER,"
                            + " or give --whole-line if each line is one key. " + table.showColumns());
        }
        key = table.find("--key", options.key != null ? options.key : isMonitor ? "key" : "1");
        weight = find("--weight", options.weight, null);
        time = find("--time", options.time, table.isLog() && options.rate == null ? "time" : null);
        ttl = find("--ttl-column", options.ttlColumn, isMonitor && options.mix == null ? "ttl" : null);
        // The method says nothing about a key such as the client's address, which every request looks up.
        boolean isUrl = table.format.equals(AccessLog.FORMAT)
                && key.index() == table.find("--key", "request").index();
        opIsGuessed = options.op == null && !table.isLog();
        if (opIsGuessed) {
            op = table.findByValues(value -> Op.of(value) != null, key);
        } else {
            op = TraceOptions.NO_COLUMN.equals(options.op)
                    ? null
                    : find("--op", options.op, isMonitor ? "op" : isUrl ? "method" : null);
        }
    }

    private @Nullable Column find(String option, @Nullable String choice, @Nullable String implied)
            throws BadTraceException {
        String name = choice == null ? implied : choice;
        return name == null ? null : table.find(option, name);
    }

    /** Returns lines that tell the user how the columns were read. */
    List<String> describe() {
        List<String> lines = new ArrayList<>(List.of(table.describe()));
        describe(lines, "key", key);
        describe(lines, "weight", weight);
        describe(lines, "operation", op);
        describe(lines, "time", time);
        describe(lines, "TTL", ttl);
        return lines;
    }

    private void describe(List<String> lines, String role, @Nullable Column column) {
        if (column != null) {
            lines.add(role + ": " + table.describe(column));
        }
    }
}
