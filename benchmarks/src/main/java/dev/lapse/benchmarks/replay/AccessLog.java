package dev.lapse.benchmarks.replay;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * The Common Log Format, with or without a virtual host before it, and with any fields after it, as in the Combined.
 */
final class AccessLog {
    static final LineFormat FORMAT = new LineFormat("an access log", AccessLog::split);

    /** A virtual host is followed by the client's address, the dash that servers write for the ident, and the user. */
    private static final String VIRTUAL_HOST = "(\\S*[^\\s,]) (?=(?!- )\\S+(?:, \\S+)*+ - [^\\[])";

    private static final Pattern TIME = Pattern.compile("\\d\\S*:\\d\\d:\\d\\d.*");

    /** The request ends at the status rather than at the next quote, as some servers do not escape quotes. */
    private static final Pattern LINE = Pattern.compile(
            "\\s*(?:" + VIRTUAL_HOST
                    + ")?((?:[^\\s,]++, ?)*+\\S+) (\\S+) ([^\\[]+) \\[([^\\]]+)\\] \"(.*?)\" (\\d{3}|-) (\\d+|-)(\\s.*)?",
            Pattern.DOTALL);

    private static final Pattern REQUEST = Pattern.compile("(\\S+) +(.*?)(?: +HTTP/\\S+)?");
    private static final List<String> NAMES =
            List.of("host", "ident", "user", "time", "request", "status", "bytes", "referer", "agent");

    private AccessLog() {}

    /** Returns the columns of a log whose rows are like this row, followed by the parts of the request. */
    static List<Column> columns(Row row) {
        List<String> names = new ArrayList<>(NAMES);
        if (TIME.matcher(row.field(NAMES.indexOf("time") + 1)).matches()) {
            names.add(0, "vhost");
        }
        List<Column> columns = new ArrayList<>(Column.numbered(row.width(), names));
        int request = names.indexOf("request");
        columns.add(new Column(request, "method", text -> partOfRequest(text, 1)));
        columns.add(new Column(request, "url", text -> partOfRequest(text, 2)));
        columns.add(new Column(request, "path", text -> partOfRequest(text, 2).split("\\?", 2)[0]));
        return columns;
    }

    private static List<String> split(String line) {
        Matcher matcher = LINE.matcher(line);
        List<String> fields = new ArrayList<>();
        if (matcher.matches()) {
            int rest = matcher.groupCount();
            IntStream.range(matcher.start(1) >= 0 ? 1 : 2, rest).forEach(group -> fields.add(matcher.group(group)));
            if (matcher.start(rest) >= 0) {
                fields.addAll(LineFormat.splitAtSpaces(matcher.group(rest)));
            }
        }
        return fields;
    }

    /** A server also logs requests that are not HTTP, often as a dash. Each part of such a request is a dash. */
    private static String partOfRequest(String request, int group) {
        Matcher matcher = REQUEST.matcher(request);
        return matcher.matches() ? matcher.group(group) : "-";
    }
}
