//! The statistics of `bench`, on samples whose distribution is known.

use std::time::Duration;

use mcp_proctor_reports::bench::{
    Batch, Benchmark, Budget, Comparison, FailureKind, Load, Measurement, Operation, Sessions, Trend, Usage,
};
use mcp_proctor_reports::{Finding, Format, Report, Secrets, Verdict, render};
use mcp_proctor_scenarios::{Era, Role, Transport};
use serde_json::Value;

fn ms(milliseconds: f64) -> Duration {
    Duration::from_secs_f64(milliseconds / 1e3)
}

/// A run with one request in each millisecond. `latency` maps a request's number to its milliseconds.
fn run(requests: u32, mut latency: impl FnMut(u32) -> f64) -> Measurement {
    let load = Load { concurrency: 1, rate: None, sessions: Sessions::Shared };
    let mut run = Measurement::new("server".into(), Era::Modern.newest(), Transport::Http, load);
    run.operations = vec![Operation::named("call")];
    run.seconds = f64::from(requests) / 1e3;
    for number in 0..requests {
        run.succeed(0, ms(number.into()), ms(latency(number)));
    }
    run
}

/// Exponential latencies, on a machine whose speed changes by up to 10% from one half second to the next.
fn noisy(seed: u64, mean: f64) -> Measurement {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut speed = 1.0;
    run(5_000, |number| {
        if number % 500 == 0 {
            speed = 0.9 + 0.2 * random.f64();
        }
        -(1.0 - random.f64()).ln() * mean * speed
    })
}

fn report(run: Measurement, budgets: &[&str]) -> Report {
    let budgets = budgets.iter().map(|budget| budget.parse().unwrap()).collect();
    let bench = Benchmark { measurements: vec![run], budgets, ..Benchmark::default() };
    let mut report = Report { bench: Some(bench), ..Report::default() };
    report.judge_benchmark();
    report
}

fn json(report: &Report) -> Value {
    serde_json::from_str(&render(report, Format::Json)).unwrap()
}

fn saved(report: &Report) -> Report {
    Report::from_json(&render(report, Format::Json)).unwrap()
}

#[test]
fn percentiles_agree_with_the_distribution_to_a_thousandth() {
    let figures = json(&report(run(100_000, |number| f64::from(number + 1) / 1e3), &[]));
    for (name, wanted) in [("p50", 50e3), ("p90", 90e3), ("p99", 99e3), ("p99.99", 99_990.0), ("max", 1e5)] {
        let found = figures["latency_us"][name].as_f64().unwrap();
        assert!((found / wanted - 1.0).abs() < 1e-3, "{name} is {found}");
    }
    assert_eq!((&figures["ok"], &figures["failed"], &figures["seconds"]), (&100_000.into(), &0.into(), &100.0.into()));
}

#[test]
fn failures_stay_out_of_the_latency_and_fail_the_run_unless_a_budget_allows_them() {
    let mut some = run(990, |_| 1.0);
    some.fail(0, ms(5.0), FailureKind::ToolError, 10, || "busy".into());
    assert_eq!(json(&report(some.clone(), &[]))["latency_us"]["count"], 990);
    for (budgets, verdict) in [
        (&[][..], Verdict::Fail),
        (&["errors<1%"], Verdict::Fail),
        (&["errors<=1%"], Verdict::Pass),
        (&["errors<11", "p99 < 1.5ms", "mean<2ms", "throughput>900/s"], Verdict::Pass),
        (&["errors<11", "max<900us"], Verdict::Fail),
        (&["errors<11", "throughput>1001"], Verdict::Fail),
    ] {
        assert_eq!(report(some.clone(), budgets).verdict, verdict, "{budgets:?}");
    }
    let mut all = run(0, |_| 0.0);
    all.fail(0, ms(5.0), FailureKind::Timeout, 1, String::new);
    assert_eq!(report(all, &["errors<=100%", "p99<1s"]).findings.len(), 2);
}

#[test]
fn judging_again_replaces_only_the_findings_of_the_gates() {
    let mut report = report(run(10, |_| 5.0), &["p50<1ms"]);
    let other = Finding::new("bench.other", Role::Server, Era::Modern.newest(), Transport::Http, String::new());
    report.findings.push(other);
    report.judge_benchmark();
    let ids: Vec<_> = report.findings.iter().map(|finding| &finding.requirement).collect();
    assert_eq!(ids, ["bench.other", "bench.budget"]);
}

#[test]
fn a_budget_that_could_be_misread_is_refused() {
    for text in ["", "p99", "p99<20", "p99>20ms", "p101<1s", "throughput<5", "errors<0.5", "errors<nan%", "q<1s"] {
        assert!(text.parse::<Budget>().is_err(), "{text}");
    }
}

#[test]
fn saved_parts_merge_into_exactly_the_whole_and_are_judged_again() {
    let latency = |number: u32| f64::from(number).powf(1.3) / 100.0;
    let parts = [0, 1_000].map(|first| saved(&report(run(1_000, |number| latency(first + number)), &["p50<100ms"])));
    assert_eq!(parts.each_ref().map(|part| part.verdict), [Verdict::Pass, Verdict::Fail]);
    let merged = Report::merge(parts);
    let whole = json(&report(run(2_000, latency), &[]));
    assert_eq!(json(&merged)["latency_us"], whole["latency_us"]);
    assert_eq!((merged.verdict, merged.seconds), (Verdict::Pass, 1.0));
    assert_eq!(json(&merged)["per_second"], 2_000.0);
}

#[test]
fn parts_that_did_not_overlap_add_up_their_time_and_not_their_rate() {
    let parts = [0.0, 3_600.0].map(|started| report(Measurement { started, ..run(1_000, |_| 1.0) }, &[]));
    let merged = json(&Report::merge(parts));
    assert_eq!((&merged["seconds"], &merged["per_second"]), (&2.0.into(), &1_000.0.into()));
}

#[test]
fn what_is_kept_does_not_grow_with_the_length_of_a_run() {
    let mut long = run(0, |_| 0.0);
    for second in 0..100_000_u32 {
        long.succeed(0, Duration::from_secs(second.into()), ms(1.0));
        long.note_usage(Usage { seconds: second.into(), cpu_seconds: 0.0, memory_bytes: u64::from(second == 7) });
    }
    assert!(long.timeline.slices().len() <= 64 && long.usage.len() <= 256);
    assert_eq!(long.timeline.slices().iter().map(|slice| slice.latency.count()).sum::<u64>(), 100_000);
    assert_eq!(long.usage.iter().map(|usage| usage.memory_bytes).max(), Some(1));
}

#[test]
fn a_regression_is_told_from_noise() {
    let trends = |seed, mean| {
        let comparison = Comparison::of_runs(String::new(), &noisy(seed, 1.0), &noisy(seed + 100, mean), 0.1);
        comparison.changes.iter().map(|change| change.verdict).collect::<Vec<_>>()
    };
    for seed in 0..15 {
        assert!(!trends(seed, 1.0).contains(&Trend::Worse), "seed {seed}");
        assert_eq!((trends(seed, 1.5)[0], trends(seed, 0.6)[0]), (Trend::Worse, Trend::Better), "seed {seed}");
    }
}

#[test]
fn rounds_in_pairs_show_a_change_that_the_drift_of_the_machine_would_hide() {
    let rounds = |factor: f64| (1..=10).map(move |drift| Batch::of_round(&run(50, |_| f64::from(drift) * factor)));
    let [before, after] = [1.0, 1.2].map(|factor| rounds(factor).collect::<Vec<_>>());
    assert_eq!(Comparison::of_rounds(String::new(), &before, &after, 0.1).changes[0].verdict, Trend::Worse);
    assert_eq!(Comparison::of_rounds(String::new(), &before, &before, 0.1).changes[0].verdict, Trend::Same);
}

#[test]
fn a_run_that_is_too_short_to_compare_does_not_pass() {
    let mut short = report(run(150, |_| 1.0), &[]);
    short.compare_benchmark("old.json", &noisy(1, 1.0), 0.1);
    short.judge_benchmark();
    assert_eq!(short.verdict, Verdict::Incomplete);
}

#[test]
fn the_nagle_plateau_is_named_and_a_broad_distribution_is_not() {
    let is_named = |run| render(&report(run, &[]), Format::Terminal).contains("TCP_NODELAY");
    assert!(is_named(run(100, |number| if number % 3 == 0 { 0.4 } else { 41.0 + f64::from(number % 4) })));
    assert!(!is_named(run(100, |number| 25.0 + f64::from(number) * 0.4)));
    assert!(!is_named(Measurement { transport: Transport::Stdio, ..run(100, |_| 42.0) }));
}

#[test]
fn a_generator_that_lags_says_so() {
    let mut paced = run(100, |_| 1.0);
    paced.load.rate = Some(1_000.0);
    for _ in 0..100 {
        paced.lag.record(ms(0.1));
    }
    assert_eq!(json(&report(paced.clone(), &[]))["kept_rate"], true);
    for _ in 0..5 {
        paced.lag.record(ms(80.0));
    }
    assert!(render(&report(paced, &[]), Format::Terminal).contains("could not keep the rate"));
}

#[test]
fn foreign_text_stays_text_and_secrets_stay_out_in_every_format() {
    let mut odd = noisy(1, 1.0);
    odd.target = "http://x/?key=hunter2-secret".into();
    odd.operations[0].name = "<img>\u{1b}]0;".into();
    odd.fail(0, ms(5.0), FailureKind::JsonRpcError, 1, || "<img> hunter2-secret".into());
    let mut report = report(odd, &[]);
    let secrets = Secrets::default();
    secrets.add("hunter2-secret");
    report.redact(&secrets);
    for format in Format::ALL {
        let text = render(&report, format);
        assert!(!text.contains("hunter2") && !text.contains("\u{1b}]"), "{format}");
    }
    let page = render(&report, Format::Html);
    assert!(!page.contains("<img") && !page.contains("NaN"));
    assert_eq!(page.matches("<svg").count(), 4);
}

#[test]
fn a_damaged_file_is_refused() {
    let whole = json(&report(run(500, |_| 1.0), &[]));
    for (place, value) in
        [("/timeline/slice_ms", Value::from(0)), ("/operations/0/latency_us/histogram", "AAAA".into())]
    {
        let mut damaged = whole.clone();
        *damaged.pointer_mut(&format!("/bench/measurements/0{place}")).unwrap() = value;
        assert!(Report::from_json(&damaged.to_string()).unwrap_err().to_string().contains("damaged"), "{place}");
    }
}

#[test]
fn slow_batches_with_few_requests_count_in_every_percentile() {
    let rounds: Vec<_> = (0..10).map(|n| if n < 5 { run(200, |_| 1.0) } else { run(4, |_| 250.0) }).collect();
    let batches: Vec<_> = rounds.iter().map(Batch::of_round).collect();
    let changes = Comparison::of_rounds(String::new(), &batches, &batches, 0.1).changes;
    assert_eq!([&changes[0].metric, &changes[1].metric, &changes[2].metric], ["p50", "p90", "p99"]);
    assert!(changes[0].after <= changes[1].after && changes[1].after <= changes[2].after, "{changes:?}");

    let sparse = &batches[5..];
    let changes = Comparison::of_rounds(String::new(), sparse, sparse, 0.1).changes;
    assert_eq!(changes.iter().map(|change| &change.metric).collect::<Vec<_>>(), ["p50", "throughput"]);
}

#[test]
fn a_budget_is_a_line_in_each_plot_of_what_it_limits() {
    let page = render(&report(noisy(1, 1.0), &["p99<2s", "throughput>500", "errors<1%"]), Format::Html);
    let lines = |label: &str| page.matches(&format!("{label}</text></g>")).count();
    assert_eq!([lines("p99&#60;2s"), lines("throughput&#62;500"), lines("errors&#60;1%")], [3, 1, 0]);
}
