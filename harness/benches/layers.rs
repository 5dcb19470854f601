//! The cost of each layer that a message passes through, for a small message and a large one.

use std::hint::black_box;
use std::time::Duration;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use mcp_proctor::Target;
use mcp_proctor::bench::{Length, Options, Work};
use mcp_proctor::mock::Mock;
use mcp_proctor::scenarios::language::{Node, Pattern, Source, Variables};
use mcp_proctor::scenarios::wire::lines::LineDecoder;
use mcp_proctor::scenarios::wire::sse::{SseDecoder, SseFields};
use mcp_proctor::scenarios::wire::{Framing, meta};
use mcp_proctor::scenarios::{Era, Frame};
use serde_json::{Value, json};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// How many content blocks a result has.
const SIZES: [(&str, usize); 2] = [("small", 1), ("large", 10_000)];
/// How many bytes a transport hands over at a time.
const READ_BYTES: usize = 16 << 10;

fn reply(id: usize, blocks: usize) -> Value {
    let content = vec![json!({"type": "text", "text": "A line of text, much as a tool might return it."}); blocks];
    json!({"jsonrpc": "2.0", "id": id, "result": {"content": content, "resultType": "complete"}})
}

/// Times `work` on what `prepare` makes of a reply of each size.
fn on_replies<T, R>(
    criterion: &mut Criterion,
    name: &str,
    prepare: impl Fn(Value) -> T,
    mut work: impl FnMut(&T) -> R,
) {
    let mut group = criterion.benchmark_group(name);
    for (size, blocks) in SIZES {
        group.throughput(Throughput::Bytes(reply(1, blocks).to_string().len() as u64));
        let input = prepare(reply(1, blocks));
        group.bench_function(size, |bencher| bencher.iter(|| work(black_box(&input))));
    }
}

fn framing(criterion: &mut Criterion) {
    let mut lines = LineDecoder::default();
    let mut events = SseDecoder::default();
    let as_line = |reply: Value| format!("{reply}\n").into_bytes();
    on_replies(criterion, "lines", as_line, |line| {
        let mut frames = line.chunks(READ_BYTES).filter_map(|read| {
            lines.buffer().extend_from_slice(read);
            lines.next_frame().unwrap()
        });
        frames.next().unwrap()
    });
    let as_event = |reply: Value| SseFields::default().encode(reply.to_string().as_bytes());
    on_replies(criterion, "sse", as_event, |event| {
        let mut frames = event.chunks(READ_BYTES).filter_map(|read| {
            events.push(read);
            events.next_frame().unwrap()
        });
        frames.next().unwrap()
    });
    let as_bytes = |reply: Value| bytes::Bytes::from(reply.to_string());
    on_replies(criterion, "parsing", as_bytes, |bytes| {
        assert!(Frame::new(bytes.clone(), Framing::Body).json().is_ok())
    });
}

fn matching(criterion: &mut Criterion) {
    let source = Source::new("pattern", "result: { content: { $each: { type: text, text: { $contains: tool } } } }");
    let pattern = Pattern::parse(&Node::documents(&source).unwrap()[0]).unwrap();
    let variables = Variables::default();
    on_replies(criterion, "matching", |reply| reply, |reply| assert!(pattern.matches(Some(reply), &variables)));
}

fn rules(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("rules");
    for (size, blocks) in SIZES {
        let request_meta = json!({meta::PROTOCOL_VERSION: Era::Modern.newest(), meta::CLIENT_CAPABILITIES: {}});
        let params = json!({"name": "search", "arguments": {}, "_meta": request_meta});
        let call = |id| json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params});
        let calls = 10_000 / blocks;
        let traffic: String = (0..calls).map(|id| format!("{}\n{}\n", call(id), reply(id, blocks))).collect();
        group.throughput(Throughput::Elements(calls as u64));
        group.bench_function(size, |bencher| {
            bencher.iter(|| mcp_proctor::audit("traffic", traffic.as_bytes(), None).unwrap())
        });
    }
}

fn round_trip(criterion: &mut Criterion) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    for (size, bytes) in [("small", 5), ("large", 1 << 20)] {
        let work = Work::tool("echo", json!({"text": "x".repeat(bytes)}), None).unwrap();
        let calls = |count| {
            let length = Length { count: Some(count), time: None };
            let options = Options { work: work.clone(), length, warmup: Some(1), ..Options::default() };
            let report = runtime.block_on(mcp_proctor::bench(Target::mock(Mock::default()), options)).unwrap();
            let measured = &report.bench.unwrap().measurements[0];
            assert_eq!(measured.ok(), count);
            Duration::from_secs_f64(measured.seconds)
        };
        let mut group = criterion.benchmark_group("round trip in memory");
        group.bench_function(BenchmarkId::from_parameter(size), |bencher| bencher.iter_custom(calls));
    }
}

criterion_group!(layers, framing, matching, rules, round_trip);
criterion_main!(layers);
