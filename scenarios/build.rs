fn main() {
    // The embedding macro sees edits to files, but not files that were added.
    if std::env::var("PROFILE").as_deref() == Ok("release") {
        println!("cargo::rerun-if-changed=data");
    } else {
        println!("cargo::rerun-if-changed=build.rs");
    }
}
