package dev.lapse.benchmarks.harness;

import java.awt.BasicStroke;
import java.awt.Color;
import java.awt.Font;
import java.io.IOException;
import java.nio.file.Path;
import java.text.DecimalFormat;
import java.text.DecimalFormatSymbols;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jfree.chart.ChartFactory;
import org.jfree.chart.ChartUtils;
import org.jfree.chart.JFreeChart;
import org.jfree.chart.labels.StandardCategoryItemLabelGenerator;
import org.jfree.chart.plot.CategoryPlot;
import org.jfree.chart.plot.ValueMarker;
import org.jfree.chart.renderer.category.BarRenderer;
import org.jfree.chart.renderer.category.StandardBarPainter;
import org.jfree.data.category.DefaultCategoryDataset;

/** Groups of bars for ratios, with a line at 1. Only {@link #save} needs Java's graphics. */
public final class BarChart {
    /** Okabe and Ito's palette, for colour-blind readers. */
    static final int[] COLOURS = {0x0072B2, 0xD55E00, 0x009E73, 0x999999, 0x56B4E9, 0xE69F00, 0xCC79A7};

    private record Bar(String group, String series, double ratio) {}

    private final List<Bar> bars = new ArrayList<>();

    public void add(String group, String series, double ratio) {
        bars.add(new Bar(group, series, ratio));
    }

    public void save(Path file, String title) throws IOException {
        DefaultCategoryDataset data = new DefaultCategoryDataset();
        bars.forEach(bar -> data.addValue(bar.ratio, bar.series, bar.group));
        JFreeChart chart = ChartFactory.createBarChart(title, null, null, data);
        chart.getTitle().setFont(new Font(Font.SANS_SERIF, Font.BOLD, 16));
        CategoryPlot plot = chart.getCategoryPlot();
        plot.setBackgroundPaint(Color.WHITE);
        plot.addRangeMarker(new ValueMarker(1, Color.BLACK, new BasicStroke(1)));
        plot.getRangeAxis().setUpperMargin(0.1);
        plot.getDomainAxis().setMaximumCategoryLabelLines(3);
        BarRenderer renderer = (BarRenderer) plot.getRenderer();
        renderer.setBarPainter(new StandardBarPainter());
        renderer.setItemMargin(0);
        renderer.setDefaultItemLabelGenerator(new StandardCategoryItemLabelGenerator(
                "{2}", new DecimalFormat("0.0", DecimalFormatSymbols.getInstance(Locale.ROOT))));
        renderer.setDefaultItemLabelsVisible(true);
        for (int series = 0; series < COLOURS.length; series++) {
            renderer.setSeriesPaint(series, new Color(COLOURS[series]));
        }
        ChartUtils.saveChartAsPNG(file.toFile(), chart, Math.max(960, 80 * data.getColumnCount()), 400);
    }
}
