//! `cargo bench --bench audit -- FILE`: the time that an audit takes, against parsing each line of the same file.

use std::fs::File;
use std::hint::black_box;
use std::io::{BufRead, BufReader};
use std::time::Instant;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const ROUNDS: usize = 5;

#[inline(never)]
fn parse(file: File) {
    let (mut reader, mut line) = (BufReader::with_capacity(256 << 10, file), String::new());
    while reader.read_line(&mut line).expect("the file is UTF-8") > 0 {
        black_box(serde_json::from_str::<serde_json::Value>(&line).expect("each line is JSON"));
        line.clear();
    }
}

#[inline(never)]
fn audit(file: File) {
    black_box(mcp_proctor::audit("bench", file, None).expect("the file is a transcript"));
}

fn main() {
    for path in std::env::args().skip(1).filter(|word| !word.starts_with("--")) {
        let time = |work: fn(File)| {
            let began = Instant::now();
            work(File::open(&path).expect("the file can be read"));
            began.elapsed().as_secs_f64()
        };
        // The quickest round is the least disturbed.
        let rounds: Vec<_> = (0..ROUNDS).map(|_| [time(parse), time(audit)]).collect();
        let [parsing, auditing] = [0, 1].map(|at| rounds.iter().map(|round| round[at]).fold(f64::MAX, f64::min));
        println!("{path}: parse {parsing:.3} s, audit {auditing:.3} s, ratio {:.2}", auditing / parsing);
    }
}
