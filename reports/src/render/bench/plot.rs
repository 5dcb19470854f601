//! The geometry of the plots on a benchmark's page.

use crate::bench::{Measurement, Slice, duration, figure};

/// The area within the axes, in the units of the SVG.
pub const WIDTH: f64 = 400.0;
pub const HEIGHT: f64 = 170.0;
/// CPU time is counted in ticks, which say nothing of a shorter stretch than this.
const SHORTEST_CPU_SECONDS: f64 = 0.1;
const HISTOGRAM_BUCKETS: usize = 60;

pub struct Plot {
    pub title: &'static str,
    pub series: Vec<Series>,
    pub x_ticks: Vec<Tick>,
    pub y_ticks: Vec<Tick>,
}

pub struct Series {
    pub name: &'static str,
    /// Names a style.
    pub tone: &'static str,
    /// An SVG path.
    pub path: String,
}

pub struct Tick {
    pub at: String,
    pub label: String,
}

/// A line with its name and tone. A point with no value is a gap.
type Line = (&'static str, &'static str, Vec<(f64, Option<f64>)>);

#[derive(Clone, Copy)]
struct Scale {
    is_logarithmic: bool,
    label: fn(f64) -> String,
}

const TIME: Scale = Scale { is_logarithmic: true, label: |seconds| figure::time(duration(seconds)) };
const CLOCK: Scale = linear(|seconds| format!("{} s", figure::number(seconds)));

const fn linear(label: fn(f64) -> String) -> Scale {
    Scale { is_logarithmic: false, label }
}

/// A scale over some values, with round ends.
struct Axis {
    scale: Scale,
    ticks: Vec<f64>,
}

impl Axis {
    fn new(scale: Scale, values: impl Iterator<Item = f64> + Clone) -> Axis {
        let high = values.clone().fold(0.0, f64::max);
        let (low, high) = (values.fold(high, f64::min).max(1e-9), if high > 0.0 { high } else { 1.0 });
        let ticks = if scale.is_logarithmic {
            let factors: &[f64] = if high / low > 30.0 { &[1.0] } else { &[1.0, 2.0, 5.0] };
            let all: Vec<f64> =
                (-9..12).flat_map(|power| factors.iter().map(move |it| it * 10f64.powi(power))).collect();
            let first = all.iter().rposition(|tick| *tick <= low).unwrap_or(0).min(all.len() - 2);
            all[first..=all.iter().position(|tick| *tick >= high).unwrap_or(all.len() - 1).max(first + 1)].to_vec()
        } else {
            let power = 10f64.powf((high / 5.0).log10().floor());
            let step = [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power * 5.0 >= high).unwrap_or(10.0) * power;
            (0..=((high / step).ceil() as u8).max(1)).map(|index| f64::from(index) * step).collect()
        };
        Axis { scale, ticks }
    }

    /// From 0 at the first tick to 1 at the last.
    fn share(&self, value: f64) -> f64 {
        let ends = [value, self.ticks[0], self.ticks[self.ticks.len() - 1]];
        let [value, low, high] = ends.map(|value| if self.scale.is_logarithmic { value.max(1e-9).ln() } else { value });
        (value - low) / (high - low)
    }

    fn marks(&self, position: impl Fn(f64) -> String) -> Vec<Tick> {
        self.ticks.iter().map(|tick| Tick { at: position(*tick), label: (self.scale.label)(*tick) }).collect()
    }
}

impl Plot {
    fn new(title: &'static str, x: Scale, y: Scale, lines: Vec<Line>) -> Option<Plot> {
        let points = lines.iter().flat_map(|(.., points)| points).filter_map(|(x, y)| Some((*x, (*y)?)));
        points.clone().nth(1)?;
        let (x_axis, y_axis) = (Axis::new(x, points.clone().map(|(x, _)| x)), Axis::new(y, points.map(|(_, y)| y)));
        let across = |x| format!("{:.1}", x_axis.share(x) * WIDTH);
        let down = |y| format!("{:.1}", (1.0 - y_axis.share(y)) * HEIGHT);
        let series = lines.iter().map(|(name, tone, points)| {
            let runs = points.split(|(_, y)| y.is_none()).filter(|run| !run.is_empty()).map(|run| {
                let places = run.iter().map(|(x, y)| format!("{} {}", across(*x), down(y.unwrap_or_default())));
                // A stroke of no length still shows a point that stands alone.
                format!("M{}h0", places.collect::<Vec<_>>().join("L"))
            });
            Series { name, tone, path: runs.collect() }
        });
        Some(Plot { title, series: series.collect(), x_ticks: x_axis.marks(across), y_ticks: y_axis.marks(down) })
    }
}

pub fn all(run: &Measurement) -> Vec<Plot> {
    let (latency, width) = (run.total().latency, run.timeline.width().as_secs_f64());
    let over_time = |value: &dyn Fn(&Slice) -> Option<f64>| {
        let slices = run.timeline.whole_slices(run.seconds).iter().zip(0..);
        slices.map(|(slice, index)| ((f64::from(index) + 0.5) * width, value(slice))).collect()
    };
    let percentile = |percent| over_time(&|slice| slice.latency.percentile(percent).map(|time| time.as_secs_f64()));
    let mut rates = vec![("successes", "pass", over_time(&|slice| Some(slice.latency.count() as f64 / width)))];
    rates.extend(
        (run.failed() > 0).then(|| ("failures", "fail", over_time(&|slice| Some(slice.failed as f64 / width)))),
    );

    // The axis counts nines: 2 is p99, and 3 is p99.9.
    let percent_at = |nines: f64| 100.0 - 100.0 * 10f64.powf(-nines);
    let reach =
        (0..=100).map(|step| f64::from(step) / 20.0).filter(|nines| 10f64.powf(*nines) <= latency.count() as f64);
    let tail = reach.map(|nines| (nines, latency.percentile(percent_at(nines)).map(|time| time.as_secs_f64())));
    let nines = linear(|nines| format!("p{}", ((100.0 - 100.0 * 10f64.powf(-nines)) * 1e3).round() / 1e3));
    let buckets = super::buckets(&latency, HISTOGRAM_BUCKETS);
    let counts = buckets.into_iter().map(|(end, count)| (end.as_secs_f64(), Some(count as f64)));

    let cpu =
        run.usage.windows(2).filter(|pair| pair[1].seconds - pair[0].seconds > SHORTEST_CPU_SECONDS).map(|pair| {
            (pair[1].seconds, Some((pair[1].cpu_seconds - pair[0].cpu_seconds) / (pair[1].seconds - pair[0].seconds)))
        });
    let memory = run.usage.iter().map(|usage| (usage.seconds, Some(usage.memory_bytes as f64 / f64::from(1 << 20))));
    let mebibytes = linear(|size| format!("{} MiB", figure::number(size)));
    let latencies = vec![
        ("max", "same", percentile(100.0)),
        ("p99", "warning", percentile(99.0)),
        ("p50", "note", percentile(50.0)),
    ];
    let plots = [
        Plot::new("Latency by percentile", nines, TIME, vec![("", "note", tail.collect())]),
        Plot::new("Successes by latency", TIME, linear(figure::number), vec![("", "note", counts.collect())]),
        Plot::new("Latency over time", CLOCK, TIME, latencies),
        Plot::new("Requests a second", CLOCK, linear(figure::number), rates),
        Plot::new("The server's CPU, in cores", CLOCK, linear(figure::number), vec![("", "server", cpu.collect())]),
        Plot::new("The server's memory", CLOCK, mebibytes, vec![("", "server", memory.collect())]),
    ];
    plots.into_iter().flatten().collect()
}
