package dev.lapse.benchmarks.replay;

import com.google.common.primitives.Longs;
import java.io.LineNumberReader;
import java.math.BigDecimal;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Locale;
import java.util.Queue;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The output of Redis's {@code MONITOR}. A command becomes one row for each of its keys. */
final class RedisMonitor implements RowFormat {
    static final RedisMonitor FORMAT = new RedisMonitor();
    static final List<String> NAMES = List.of("time", "client", "op", "key", "ttl");

    private static final Pattern LINE = Pattern.compile("\\+?(\\d+\\.\\d+) \\[((\\d+) \\S+)\\] (\".*)", Pattern.DOTALL);

    /** A capture starts with the server's answer to the command, and may end with an error of redis-cli. */
    private static final Pattern NO_COMMAND = Pattern.compile("\\+?OK|Error: .*");

    private RedisMonitor() {}

    @Override
    public String description() {
        return "the output of Redis's MONITOR";
    }

    @Override
    public Rows rows(LineNumberReader text) {
        Rows lines = LineFormat.WHOLE_LINES.rows(text);
        Queue<Row> pending = new ArrayDeque<>();
        return () -> {
            while (pending.isEmpty()) {
                Row line = lines.next();
                if (line == null) {
                    return null;
                }
                if (!NO_COMMAND.matcher(line.field(0)).matches()) {
                    split(line.field(0)).forEach(fields -> pending.add(new Row(line.line(), fields)));
                }
            }
            return pending.remove();
        };
    }

    private static List<List<String>> split(String line) {
        Matcher matcher = LINE.matcher(line);
        if (!matcher.matches() || !line.endsWith("\"")) {
            return List.of(List.of());
        }
        Command command = new Command(matcher, LineFormat.splitAtSpaces(matcher.group(4)));
        String name = command.word(0);
        int count = command.words.size();
        return switch (name) {
            case "MGET", "DEL", "UNLINK" -> command.rowsForEvery(1, name);
            case "MSET" -> command.rowsForEvery(2, name);
            case "GETDEL" -> List.of(command.row("GET", 1, ""), command.row("DEL", 1, ""));
            case "SETEX" -> List.of(command.row(name, 1, command.ttl("EX", 2)));
            case "PSETEX" -> List.of(command.row(name, 1, command.ttl("PX", 2)));
            case "EXPIRE", "PEXPIRE", "EXPIREAT", "PEXPIREAT" ->
                List.of(command.row(command.word(3).matches("NX|LT") ? "SHORTEN" : name, 1, command.ttl(name, 2)));
            // These have another meaning in Memcached.
            case "INCR", "DECR", "APPEND" -> List.of(command.row("UPDATE", 1, ""));
            case "TOUCH" -> List.of(command.row("TOUCH in Redis", 1, ""));
            case "GETEX" ->
                count == 2
                        ? List.of(command.row(name, 1, ""))
                        : List.of(command.row(name, 1, ""), command.row("EXPIRE", 1, command.ttl(command.word(2), 3)));
            case "SET" -> List.of(command.set());
            default -> List.of(command.row(name, 1, ""));
        };
    }

    private record Command(Matcher line, List<String> words) {
        String argument(int index) {
            return index < words.size() ? words.get(index) : "";
        }

        String word(int index) {
            return argument(index).toUpperCase(Locale.ROOT);
        }

        List<List<String>> rowsForEvery(int step, String op) {
            return IntStream.iterate(1, index -> index < words.size(), index -> index + step)
                    .mapToObj(index -> row(op, index, ""))
                    .toList();
        }

        List<String> set() {
            String op = "SET";
            String ttl = "";
            for (int index = 3; index < words.size(); index++) {
                switch (word(index)) {
                    case "NX" -> op = "SETNX";
                    case "XX" -> op = op.equals("UPDATE") ? "CHANGE" : "REPLACE";
                    case "KEEPTTL" -> op = op.equals("REPLACE") ? "CHANGE" : "UPDATE";
                    case "EX", "PX", "EXAT", "PXAT" -> ttl = ttl(word(index), index + 1);
                    default -> {}
                }
            }
            return row(op, 1, ttl);
        }

        /** Returns the seconds that an argument stands for, or null if they are over. A command or option names the unit. */
        @Nullable
        String ttl(String unit, int index) {
            Long number = Longs.tryParse(argument(index));
            if (number == null) {
                return "";
            }
            BigDecimal seconds = BigDecimal.valueOf(number, unit.startsWith("P") ? 3 : 0)
                    .subtract(unit.endsWith("AT") ? new BigDecimal(line.group(1)) : BigDecimal.ZERO);
            return seconds.signum() > 0 ? seconds.toPlainString() : null;
        }

        /** Each database has its own keys. */
        List<String> row(String op, int keyIndex, @Nullable String ttl) {
            String database = line.group(3).equals("0") ? "" : " in database " + line.group(3);
            return List.of(
                    line.group(1),
                    line.group(2),
                    ttl == null ? "DEL" : op,
                    (argument(keyIndex).isBlank() ? "\"\"" : argument(keyIndex)) + database,
                    ttl == null ? "" : ttl);
        }
    }
}
