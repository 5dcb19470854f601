//! A distribution of times, which is saved whole so that any number of them can be merged exactly.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hdrhistogram::Histogram;
use hdrhistogram::serialization::{Serializer as _, V2DeflateSerializer};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The percentiles that reports show.
pub const PERCENTILES: [f64; 6] = [50.0, 90.0, 95.0, 99.0, 99.9, 99.99];
/// About 36 years, in nanoseconds. Longer times count as this.
const MAX_NANOSECONDS: u64 = 1 << 60;
/// The most samples in a saved histogram: more than any run records, and few enough that sums cannot overflow.
const MAX_SAMPLES: u64 = 1 << 48;

/// An HDR histogram of nanoseconds, exact to `DIGITS` significant digits.
#[derive(Clone, Debug, PartialEq)]
pub struct Latencies<const DIGITS: u8 = 3>(Histogram<u64>);

impl<const DIGITS: u8> Default for Latencies<DIGITS> {
    fn default() -> Self {
        Latencies(Histogram::new(DIGITS).expect("at most five digits are asked for"))
    }
}

impl<const DIGITS: u8> Latencies<DIGITS> {
    pub fn record(&mut self, time: Duration) {
        self.record_many(time.as_nanos().min(MAX_NANOSECONDS.into()) as u64, 1);
    }

    fn record_many(&mut self, nanoseconds: u64, count: u64) {
        self.0.record_n(nanoseconds, count).expect("the histogram grows as needed");
    }

    pub fn add(&mut self, other: &Self) {
        self.0.add(&other.0).expect("the histogram grows as needed");
    }

    pub fn count(&self) -> u64 {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns the time that `percent` of the samples do not exceed.
    pub fn percentile(&self, percent: f64) -> Option<Duration> {
        (!self.is_empty()).then(|| Duration::from_nanos(self.0.value_at_percentile(percent)))
    }

    pub fn min(&self) -> Option<Duration> {
        (!self.is_empty()).then(|| Duration::from_nanos(self.0.min()))
    }

    pub fn max(&self) -> Option<Duration> {
        self.percentile(100.0)
    }

    pub fn mean(&self) -> Option<Duration> {
        (!self.is_empty()).then(|| Duration::from_nanos(self.0.mean() as u64))
    }

    /// Returns each recorded time and how often it was recorded, the shortest first.
    pub fn samples(&self) -> impl Iterator<Item = (Duration, u64)> {
        self.0.iter_recorded().map(|step| (Duration::from_nanos(step.value_iterated_to()), step.count_at_value()))
    }

    fn decode(text: &str) -> Option<Self> {
        let bytes = STANDARD.decode(text).ok()?;
        let saved: Histogram<u64> =
            hdrhistogram::serialization::Deserializer::new().deserialize(&mut &bytes[..]).ok()?;
        if saved.len() > MAX_SAMPLES {
            return None;
        }
        // The saved histogram may have any precision and range, so its samples are copied into one of ours.
        let mut latencies = Self::default();
        for step in saved.iter_recorded() {
            latencies.record_many(step.value_iterated_to().min(MAX_NANOSECONDS), step.count_at_value());
        }
        Some(latencies)
    }
}

/// Writes the main figures in microseconds, and the histogram in HdrHistogram's compressed form. Only the histogram is
/// read back.
impl<const DIGITS: u8> Serialize for Latencies<DIGITS> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("count", &self.count())?;
        let microseconds = |time: Option<Duration>| time.map(|time| time.as_nanos() as f64 / 1e3);
        for percent in PERCENTILES {
            map.serialize_entry(&format!("p{percent}"), &microseconds(self.percentile(percent)))?;
        }
        map.serialize_entry("min", &microseconds(self.min()))?;
        map.serialize_entry("mean", &microseconds(self.mean()))?;
        map.serialize_entry("max", &microseconds(self.max()))?;
        let mut bytes = Vec::new();
        V2DeflateSerializer::new().serialize(&self.0, &mut bytes).map_err(serde::ser::Error::custom)?;
        map.serialize_entry("histogram", &STANDARD.encode(bytes))?;
        map.end()
    }
}

impl<'de, const DIGITS: u8> Deserialize<'de> for Latencies<DIGITS> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Saved {
            histogram: String,
        }
        let saved = Saved::deserialize(deserializer)?;
        Self::decode(&saved.histogram).ok_or_else(|| serde::de::Error::custom("a histogram is damaged"))
    }
}
