//! Fuzzes the properties of `patterns` in `harness/tests/it/properties/holds.rs`.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    mcp_proctor_fuzz::patterns(input);
});
