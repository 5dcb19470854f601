fn main() {
    // The embedding macro sees edits to files, but not files that were added.
    println!("cargo::rerun-if-changed=data");
}
