package dev.lapse;

import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.JavaCompiler;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/** One block of {@code planted-faults.txt}: a change to one class of the core, and the tests that must catch it. */
record Fault(String name, List<String> lines) {
    static final String CLASS_PATH = System.getProperty("java.class.path");

    private static final JavaCompiler COMPILER = ToolProvider.getSystemJavaCompiler();

    /** Shared by all compilations, so that each jar is opened once. */
    private static final StandardJavaFileManager FILES = COMPILER.getStandardFileManager(null, null, null);

    static List<Fault> readAll(Path projectRoot) throws IOException {
        return Arrays.stream(Files.readString(projectRoot.resolve("stress-tests/planted-faults.txt"))
                        .split("\\R{2,}", -1))
                .filter(block -> !block.isBlank() && !block.startsWith("#"))
                .map(block -> block.lines().toList())
                .map(lines -> new Fault(lines.get(0), lines.subList(1, lines.size())))
                .toList();
    }

    /** Returns names such as "CountStress.ReplacementCountsOnce", "SoakIT" and "CacheLincheckTest#randomScenarios". */
    List<String> tests() {
        return values("test");
    }

    static boolean isJcstress(String test) {
        return test.contains("Stress.");
    }

    /**
     * Compiles the changed file alone into a folder, which then goes ahead of the core on a class path.
     *
     * @throws IllegalStateException if the fault no longer applies to the source or no longer compiles
     */
    void compile(Path projectRoot, Path folder) throws IOException {
        require(values("in").size() == 1, "must name exactly one class");
        Path source = findSource(projectRoot, values("in").get(0) + ".java");
        Path changed = Files.writeString(folder.resolve(source.getFileName()), applyTo(Files.readString(source)));
        List<String> options = List.of("-proc:none", "-sourcepath", "", "-cp", CLASS_PATH, "-d", folder.toString());
        StringWriter errors = new StringWriter();
        boolean compiled = COMPILER.getTask(errors, FILES, null, options, null, FILES.getJavaFileObjects(changed))
                .call();
        require(compiled, "no longer compiles:\n" + errors);
    }

    private Path findSource(Path projectRoot, String fileName) throws IOException {
        try (Stream<Path> files = Files.walk(projectRoot.resolve("core/src/main/java"))) {
            List<Path> found = files.filter(file -> file.endsWith(fileName)).toList();
            require(found.size() == 1, "no longer applies: the core has " + found.size() + " files named " + fileName);
            return found.get(0);
        }
    }

    private String applyTo(String source) {
        List<String> olds = values("old");
        List<String> news = values("new");
        require(!olds.isEmpty() && olds.size() == news.size(), "must have pairs of old and new text");
        String text = source;
        for (int i = 0; i < olds.size(); i++) {
            Matcher matcher = Pattern.compile(Arrays.stream(olds.get(i).split(" ", -1))
                            .map(Pattern::quote)
                            .collect(Collectors.joining("\\s+")))
                    .matcher(text);
            long matches = matcher.results().count();
            require(
                    matches == 1,
                    "no longer applies: " + matches + " matches in " + values("in") + " for " + olds.get(i));
            text = matcher.replaceFirst(Matcher.quoteReplacement(news.get(i)));
        }
        return text;
    }

    private List<String> values(String field) {
        return lines.stream()
                .filter(line -> line.startsWith(field + ":"))
                .map(line -> line.substring(field.length() + 1).strip())
                .toList();
    }

    private void require(boolean condition, String problem) {
        if (!condition) {
            throw new IllegalStateException("The fault \"" + name + "\" " + problem);
        }
    }

    @Override
    public String toString() {
        return name;
    }
}
