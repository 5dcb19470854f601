//! The packages for npm: a launcher, and a package with the binary for each platform.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Map, Value, json};

use super::{LICENCES, VERSION, copy_into, files_in, source};
use crate::Result;
use crate::shell::{output, root};

pub fn npm(folder: &Path) -> Command {
    let mut npm = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
    npm.current_dir(folder);
    npm
}

pub fn pack_binary(binary: &Path, folder: &Path) -> Result {
    let os = match OS {
        "macos" => "darwin",
        "windows" => "win32",
        other => other,
    };
    let cpu = match ARCH {
        "x86_64" => "x64",
        "aarch64" => "arm64",
        other => return Err(format!("there is no package for {other}").into()),
    };
    let staged = tempfile::tempdir()?;
    copy_into(staged.path(), [binary])?;
    let manifest = json!({
        "name": format!("mcp-proctor-{os}-{cpu}"),
        "description": format!("The program of mcp-proctor for {os} on {cpu}"),
        "license": env!("CARGO_PKG_LICENSE"),
        "os": [os],
        "cpu": [cpu],
        // Yarn would otherwise keep the program in a zip file.
        "preferUnplugged": true,
    });
    pack(manifest, staged.path(), folder)
}

/// The launcher names only the platforms whose packages are in `folder`, so that npm looks for no other in its registry.
pub fn pack_launcher(folder: &Path) -> Result {
    let (sources, staged) = (source("npm"), tempfile::tempdir()?);
    copy_into(&staged.path().join("src"), files_in(&sources.join("src"))?)?;
    copy_into(staged.path(), [sources.join("README.md")])?;
    output(npm(&sources).arg("ci"))?;
    let types = staged.path().join("types");
    output(npm(&sources).args(["exec", "--no", "--", "tsc", "--emitDeclarationOnly", "--outDir"]).arg(types))?;

    let platform_of = |file: &Path| {
        let name = file.file_name()?.to_str()?.strip_suffix(&format!("-{VERSION}.tgz"))?;
        name.starts_with("mcp-proctor-").then(|| (name.to_owned(), json!(VERSION)))
    };
    let platforms: Map<String, Value> = files_in(folder)?.iter().filter_map(|file| platform_of(file)).collect();
    let mut manifest: Map<String, Value> = serde_json::from_slice(&fs::read(sources.join("package.json"))?)?;
    manifest.retain(|key, _| !matches!(key.as_str(), "scripts" | "devDependencies"));
    manifest.insert("optionalDependencies".to_owned(), platforms.into());
    pack(manifest.into(), staged.path(), folder)
}

fn pack(mut manifest: Value, staged: &Path, folder: &Path) -> Result {
    manifest["version"] = VERSION.into();
    // npm's trusted publishing demands the repository that the workflow runs in.
    if let (Ok(host), Ok(repository)) = (std::env::var("GITHUB_SERVER_URL"), std::env::var("GITHUB_REPOSITORY")) {
        manifest["repository"] = json!({ "type": "git", "url": format!("git+{host}/{repository}.git") });
    }
    fs::write(staged.join("package.json"), format!("{manifest:#}\n"))?;
    copy_into(staged, LICENCES.map(|file| root().join(file)))?;
    output(npm(staged).args(["pack", "--pack-destination"]).arg(folder)).map(drop)
}
