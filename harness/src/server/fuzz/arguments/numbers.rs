//! The numbers that are tried for a parameter.

use serde_json::Value;

use crate::tools::constraints::Constraints;
use crate::tools::{number_value, text, words};

const USUAL: [f64; 4] = [1.0, 2.0, 5.0, 20.0];
const EDGES: [f64; 22] = [
    0.0,
    -1.0,
    0.1,
    3.0,
    1000.0,
    19.99,
    100.0,
    2_147_483_648.0,
    0.001,
    7.0,
    10.0,
    12.0,
    13.0,
    31.0,
    60.0,
    101.0,
    256.0,
    366.0,
    -1000.5,
    10_000.0,
    9_007_199_254_740_991.0,
    1e21,
];
/// Parameters that may say how much work a tool does, or how much it makes.
const WORK_NAMES: &str = "count size length time repeat n width height depth step iteration row column col day week month \
    year sample round copy number num digit precision decimal padding indent level occurrence period installment seat line byte";
const MAX_WORK: f64 = 10_000.0;

/// The usual numbers and the edges that a parameter's schema allows.
pub fn for_parameter(name: &str, constraints: &Constraints<'_>, is_integer: bool) -> (Vec<Value>, Vec<Value>) {
    let nearest = |wanted: f64| constraints.nearest_number(wanted, is_integer);
    if text::is_wait_time(name) {
        return (vec![number_value(nearest(0.0))], vec![number_value(nearest(0.01))]);
    }
    let name = words::stems(name);
    let largest = if words::any_in(&name, WORK_NAMES) { MAX_WORK } else { f64::MAX };
    let examples = constraints.all_items("examples").chain(constraints.all("default")).filter_map(Value::as_f64);
    let year = words::any_in(&name, "year").then_some(2031.0);
    let usual: Vec<f64> =
        year.into_iter().chain(USUAL).chain(examples.filter(|n| n.abs() <= largest)).map(nearest).collect();

    let bounds = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"];
    let bounds = bounds.into_iter().flat_map(|keyword| constraints.all(keyword)).filter_map(Value::as_f64);
    let beside_bounds = bounds.flat_map(|bound| [bound, bound - 1.0, bound + 1.0]);
    let edges = beside_bounds.chain(EDGES).filter(|edge| !is_integer || edge.abs() < 1e16).map(nearest);
    let edges = edges.filter(|edge| edge.abs() <= largest && !usual.contains(edge));
    (usual.iter().copied().map(number_value).collect(), edges.map(number_value).collect())
}
