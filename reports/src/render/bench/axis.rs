//! The axis of a plot: round values for its ticks, and the position of any value along it.

/// The lowest value that a logarithmic axis shows: a nanosecond.
const LOWEST: f64 = 1e-9;
/// The most intervals between the ticks of a linear axis.
const LINEAR_INTERVALS: f64 = 5.0;
/// A logarithmic axis that spans a greater ratio has ticks only at powers of ten.
const MAX_RATIO_FOR_FINE_TICKS: f64 = 30.0;

#[derive(Clone, Copy)]
pub struct Scale {
    pub is_logarithmic: bool,
    /// Formats the value at a tick.
    pub label: fn(f64) -> String,
}

pub struct Axis {
    pub scale: Scale,
    /// At least two, in rising order. The first and the last are the ends of the axis.
    pub ticks: Vec<f64>,
}

impl Axis {
    /// Returns an axis that covers `values`.
    pub fn new(scale: Scale, values: &[f64]) -> Axis {
        let highest = values.iter().copied().fold(0.0, f64::max);
        let low = values.iter().copied().fold(highest, f64::min).max(LOWEST);
        let high = if highest > 0.0 { highest } else { 1.0 };
        let ticks = if scale.is_logarithmic { logarithmic_ticks(low, high) } else { linear_ticks(high) };
        Axis { scale, ticks }
    }

    /// Returns where `value` lies, from 0 at the first tick to 1 at the last.
    pub fn position(&self, value: f64) -> f64 {
        let scaled = |value: f64| if self.scale.is_logarithmic { value.max(LOWEST).ln() } else { value };
        let start = scaled(self.ticks[0]);
        let end = scaled(self.ticks[self.ticks.len() - 1]);
        (scaled(value) - start) / (end - start)
    }
}

/// Returns ticks from zero to `high` or just beyond, in steps of 1, 2 or 5 times a power of ten.
fn linear_ticks(high: f64) -> Vec<f64> {
    let power = 10f64.powf((high / LINEAR_INTERVALS).log10().floor());
    let factor = [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power * LINEAR_INTERVALS >= high).unwrap_or(10.0);
    let step = factor * power;
    let intervals = ((high / step).ceil() as u8).max(1);
    (0..=intervals).map(|index| f64::from(index) * step).collect()
}

/// Returns round values from `low` or just below to `high` or just beyond.
fn logarithmic_ticks(low: f64, high: f64) -> Vec<f64> {
    let factors: &[f64] = if high / low > MAX_RATIO_FOR_FINE_TICKS { &[1.0] } else { &[1.0, 2.0, 5.0] };
    let mut candidates = Vec::new();
    for exponent in -9..12 {
        candidates.extend(factors.iter().map(|factor| factor * 10f64.powi(exponent)));
    }
    let final_index = candidates.len() - 1;
    let first = candidates.iter().rposition(|tick| *tick <= low).unwrap_or(0).min(final_index - 1);
    let last = candidates.iter().position(|tick| *tick >= high).unwrap_or(final_index).max(first + 1);
    candidates[first..=last].to_vec()
}
