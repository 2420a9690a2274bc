package dev.lapse.benchmarks.harness;

import java.awt.BasicStroke;
import java.awt.Color;
import java.awt.Font;
import java.io.IOException;
import java.nio.file.Path;
import java.text.NumberFormat;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import org.jfree.chart.JFreeChart;
import org.jfree.chart.axis.LogAxis;
import org.jfree.chart.axis.NumberAxis;
import org.jfree.chart.plot.XYPlot;
import org.jfree.chart.renderer.xy.XYLineAndShapeRenderer;
import org.jfree.data.xy.XYSeries;
import org.jfree.data.xy.XYSeriesCollection;

/** Hit ratio against size, with a line for each cache. */
public final class HitRatioChart {
    private final Map<String, XYSeries> lines = new LinkedHashMap<>();

    public void add(String cache, long size, double percent) {
        lines.computeIfAbsent(cache, XYSeries::new).add((double) size, percent);
    }

    public void save(Path file, String title, String sizeLabel) throws IOException {
        XYSeriesCollection data = new XYSeriesCollection();
        lines.values().forEach(data::addSeries);
        LogAxis sizes = new LogAxis(sizeLabel);
        sizes.setNumberFormatOverride(NumberFormat.getIntegerInstance(Locale.ROOT));
        NumberAxis ratios = new NumberAxis("Hit ratio, per cent");
        ratios.setAutoRangeIncludesZero(false);
        ratios.setNumberFormatOverride(NumberFormat.getInstance(Locale.ROOT));
        XYLineAndShapeRenderer renderer = new XYLineAndShapeRenderer();
        for (int series = 0; series < lines.size(); series++) {
            renderer.setSeriesPaint(series, new Color(BarChart.COLOURS[series]));
            renderer.setSeriesStroke(series, new BasicStroke(2));
        }
        JFreeChart chart = new JFreeChart(
                title, new Font(Font.SANS_SERIF, Font.BOLD, 16), new XYPlot(data, sizes, ratios, renderer), true);
        chart.setBackgroundPaint(Color.WHITE);
        ChartFiles.save(file, chart, 960, 540);
    }
}
