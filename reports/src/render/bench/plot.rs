//! The plots on a benchmark's HTML page, as the paths and ticks that `templates/bench.html` draws in SVG.

use super::axis::{Axis, Scale};
use super::histogram;
use crate::bench::{Budget, Latencies, Measurement, Slice, figure};

/// The size of the area within the axes, in the units of the SVG.
pub const WIDTH: f64 = 400.0;
pub const HEIGHT: f64 = 170.0;
/// The system counts CPU time in ticks, which are too coarse for a shorter interval than this.
const MIN_CPU_INTERVAL_SECONDS: f64 = 0.1;
const HISTOGRAM_BUCKETS: usize = 60;

const LATENCY: Scale = Scale { is_logarithmic: true, label: figure::seconds };
const ELAPSED: Scale = Scale { is_logarithmic: false, label: |seconds| format!("{} s", figure::number(seconds)) };
const NUMBER: Scale = Scale { is_logarithmic: false, label: figure::number };
const MEBIBYTES: Scale = Scale { is_logarithmic: false, label: |size| format!("{} MiB", figure::number(size)) };
const NINES: Scale =
    Scale { is_logarithmic: false, label: |nines| format!("p{}", (percent_of_nines(nines) * 1e3).round() / 1e3) };

pub struct Plot {
    pub title: &'static str,
    pub curves: Vec<Curve>,
    pub budgets: Vec<BudgetLine>,
    pub x_ticks: Vec<Tick>,
    pub y_ticks: Vec<Tick>,
}

/// A [`Series`], ready to be drawn.
pub struct Curve {
    pub name: &'static str,
    pub css_class: &'static str,
    /// The `d` attribute of an SVG path.
    pub path: String,
}

/// A budget, drawn as a straight line across a plot.
pub struct BudgetLine {
    pub label: String,
    /// The `d` attribute of an SVG path.
    pub path: String,
    /// The coordinates at which the label ends.
    pub label_x: String,
    pub label_y: String,
}

/// The value that a budget allows, on one of the axes.
#[derive(Clone, Copy)]
enum Limit {
    X(f64),
    Y(f64),
}

pub struct Tick {
    /// Its coordinate in the SVG.
    pub at: String,
    pub label: String,
}

/// The data of one line of a plot.
struct Series {
    /// Its name in the legend. The only line of a plot has none.
    name: &'static str,
    css_class: &'static str,
    /// `None` is a gap in the line.
    points: Vec<Option<Point>>,
}

#[derive(Clone, Copy)]
struct Point {
    x: f64,
    y: f64,
}

impl Plot {
    /// Returns `None` if there are too few points to be worth a plot.
    fn new(
        title: &'static str,
        x_scale: Scale,
        y_scale: Scale,
        all_series: &[Series],
        limits: &[(&Budget, Limit)],
    ) -> Option<Plot> {
        let points = all_series.iter().flat_map(|series| series.points.iter().flatten());
        let (mut xs, mut ys): (Vec<f64>, Vec<f64>) = points.map(|point| (point.x, point.y)).unzip();
        if xs.len() < 2 {
            return None;
        }
        for (_, limit) in limits {
            match *limit {
                Limit::X(x) => xs.push(x),
                Limit::Y(y) => ys.push(y),
            }
        }
        let x_axis = Axis::new(x_scale, &xs);
        let y_axis = Axis::new(y_scale, &ys);
        let svg_x = |x| format!("{:.1}", x_axis.position(x) * WIDTH);
        let svg_y = |y| format!("{:.1}", (1.0 - y_axis.position(y)) * HEIGHT);

        let mut curves = Vec::new();
        for series in all_series {
            let mut path = String::new();
            for stretch in series.points.split(Option::is_none).filter(|stretch| !stretch.is_empty()) {
                let coordinates =
                    stretch.iter().flatten().map(|point| format!("{} {}", svg_x(point.x), svg_y(point.y)));
                // `h0` is a stroke of no length, which makes a point that stands alone visible.
                path += &format!("M{}h0", coordinates.collect::<Vec<_>>().join("L"));
            }
            curves.push(Curve { name: series.name, css_class: series.css_class, path });
        }
        let mut budgets = Vec::new();
        for (index, (budget, limit)) in limits.iter().enumerate() {
            // Each label has a place of its own along its line, as two lines may be close.
            let share = index as f64 / limits.len() as f64;
            let (path, label_x, label_y) = match *limit {
                Limit::X(x) => (format!("M{} 0V{HEIGHT}", svg_x(x)), svg_x(x), format!("{:.1}", 16.0 + share * HEIGHT)),
                Limit::Y(y) => (format!("M0 {}H{WIDTH}", svg_y(y)), format!("{:.1}", WIDTH - share * WIDTH), svg_y(y)),
            };
            budgets.push(BudgetLine { label: budget.to_string(), path, label_x, label_y });
        }
        Some(Plot { title, curves, budgets, x_ticks: ticks(&x_axis, svg_x), y_ticks: ticks(&y_axis, svg_y) })
    }
}

fn ticks(axis: &Axis, coordinate: impl Fn(f64) -> String) -> Vec<Tick> {
    axis.ticks.iter().map(|value| Tick { at: coordinate(*value), label: (axis.scale.label)(*value) }).collect()
}

/// Returns each plot for which `run` has enough data.
pub fn all(run: &Measurement, budgets: &[Budget]) -> Vec<Plot> {
    let limits = |value: fn(&Budget) -> Option<f64>, on_axis: fn(f64) -> Limit| -> Vec<_> {
        budgets.iter().filter_map(|budget| Some((budget, on_axis(value(budget)?)))).collect()
    };
    let latency_on_x = limits(Budget::latency_limit, Limit::X);
    let latency_on_y = limits(Budget::latency_limit, Limit::Y);
    let throughput = limits(Budget::throughput_limit, Limit::Y);
    let latency = run.total().latency;
    let plots = [
        Plot::new("Latency by percentile", NINES, LATENCY, &[latency_by_percentile(&latency)], &latency_on_y),
        Plot::new("Successes by latency", LATENCY, NUMBER, &[successes_by_latency(&latency)], &latency_on_x),
        Plot::new("Latency over time", ELAPSED, LATENCY, &latency_over_time(run), &latency_on_y),
        Plot::new("Requests a second", ELAPSED, NUMBER, &requests_over_time(run), &throughput),
        Plot::new("The server's CPU, in cores", ELAPSED, NUMBER, &[cpu_over_time(run)], &[]),
        Plot::new("The server's memory", ELAPSED, MEBIBYTES, &[memory_over_time(run)], &[]),
    ];
    plots.into_iter().flatten().collect()
}

/// Converts a number of nines to a percentile: 2 is 99, and 3 is 99.9.
fn percent_of_nines(nines: f64) -> f64 {
    100.0 - 100.0 * 10f64.powf(-nines)
}

fn latency_by_percentile(latency: &Latencies) -> Series {
    let mut points = Vec::new();
    // Go up to five nines, as far as there are enough samples: p99.9 needs a thousand.
    for nines in (0..=100).map(|step| f64::from(step) / 20.0) {
        if 10f64.powf(nines) <= latency.count() as f64 {
            points.push(
                latency.percentile(percent_of_nines(nines)).map(|time| Point { x: nines, y: time.as_secs_f64() }),
            );
        }
    }
    Series { name: "", css_class: "note", points }
}

fn successes_by_latency(latency: &Latencies) -> Series {
    let buckets = histogram::buckets(latency, HISTOGRAM_BUCKETS);
    let points = buckets.iter().map(|bucket| Some(Point { x: bucket.up_to.as_secs_f64(), y: bucket.count as f64 }));
    Series { name: "", css_class: "note", points: points.collect() }
}

/// Returns a point in the middle of each slice of the run's timeline.
fn points_of_slices(run: &Measurement, value: impl Fn(&Slice) -> Option<f64>) -> Vec<Option<Point>> {
    let width = run.timeline.width().as_secs_f64();
    let slices = run.timeline.whole_slices(run.seconds).iter().enumerate();
    slices.map(|(index, slice)| Some(Point { x: (index as f64 + 0.5) * width, y: value(slice)? })).collect()
}

fn latency_over_time(run: &Measurement) -> [Series; 3] {
    let percentile = |percent| points_of_slices(run, |slice| Some(slice.latency.percentile(percent)?.as_secs_f64()));
    [
        Series { name: "max", css_class: "same", points: percentile(100.0) },
        Series { name: "p99", css_class: "warning", points: percentile(99.0) },
        Series { name: "p50", css_class: "note", points: percentile(50.0) },
    ]
}

fn requests_over_time(run: &Measurement) -> Vec<Series> {
    let width = run.timeline.width().as_secs_f64();
    let successes = points_of_slices(run, |slice| Some(slice.latency.count() as f64 / width));
    let mut series = vec![Series { name: "successes", css_class: "pass", points: successes }];
    if run.failed() > 0 {
        let failures = points_of_slices(run, |slice| Some(slice.failed as f64 / width));
        series.push(Series { name: "failures", css_class: "fail", points: failures });
    }
    series
}

fn cpu_over_time(run: &Measurement) -> Series {
    let mut points = Vec::new();
    for [earlier, later] in run.usage.array_windows() {
        let interval = later.seconds - earlier.seconds;
        if interval > MIN_CPU_INTERVAL_SECONDS {
            points.push(Some(Point { x: later.seconds, y: (later.cpu_seconds - earlier.cpu_seconds) / interval }));
        }
    }
    Series { name: "", css_class: "server", points }
}

fn memory_over_time(run: &Measurement) -> Series {
    let mut points = Vec::new();
    for usage in &run.usage {
        points.push(Some(Point { x: usage.seconds, y: usage.memory_bytes as f64 / figure::BYTES_PER_MEBIBYTE }));
    }
    Series { name: "", css_class: "server", points }
}
