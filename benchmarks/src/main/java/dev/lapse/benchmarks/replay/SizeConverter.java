package dev.lapse.benchmarks.replay;

import java.math.BigDecimal;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads a size: a whole number, or a number with a decimal unit (10k, 1.5GB) or a binary one (64MiB). */
final class SizeConverter implements ITypeConverter<Long> {
    private static final String PREFIXES = "kmgt";
    private static final Pattern WHOLE = Pattern.compile("\\+?0*[1-9]\\d{0,17}");
    private static final Pattern WITH_UNIT = Pattern.compile("(\\d{1,6}(?:\\.\\d+)?) ?([" + PREFIXES + "])(i?)b?");

    static final String BYTES_NEED_WEIGHT =
            "--sizes in bytes needs --weight; for a number of entries, write a size such as 1500 or 10k";

    /** Tells whether a valid size has a unit of bytes, such as MB or MiB. */
    static boolean isInBytes(String text) {
        String size = text.strip().toLowerCase(Locale.ROOT);
        return size.endsWith("b") || size.endsWith("i");
    }

    @Override
    public Long convert(String text) {
        String size = text.strip().toLowerCase(Locale.ROOT);
        if (WHOLE.matcher(size).matches()) {
            return Long.valueOf(size);
        }
        Matcher matcher = WITH_UNIT.matcher(size);
        if (!matcher.matches()) {
            throw new TypeConversionException("'" + text + "' is not a positive size such as 1500, 10k or 64MiB;"
                    + " commas go between sizes, not between thousands");
        }
        BigDecimal unit = BigDecimal.valueOf(matcher.group(3).isEmpty() ? 1000 : 1024)
                .pow(PREFIXES.indexOf(matcher.group(2)) + 1);
        return new BigDecimal(matcher.group(1)).multiply(unit).longValue();
    }
}
