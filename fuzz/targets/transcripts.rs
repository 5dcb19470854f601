#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| _ = mcp_proctor_fuzz::transcripts(input));
