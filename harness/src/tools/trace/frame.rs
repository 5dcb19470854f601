//! One frame of a stack trace, and whose code it is in.

/// Parts of the paths of runtimes, and of libraries in languages whose servers are compiled.
const RUNTIME_PATHS: [&str; 10] = [
    "/lib/python",
    "/Lib/",
    "/rustc/",
    "/.cargo/",
    "/pkg/mod/",
    "/src/runtime/",
    "/local/go/",
    "/lib/go",
    "/libexec/src/",
    "/_/src/",
];
/// The starts of the names of functions in .NET and the JVM that are not the author's.
const RUNTIME_NAMESPACES: &str = "System. Microsoft. ModelContextProtocol. lambda_method java. javax. jdk. sun. kotlin \
    reactor. io.modelcontextprotocol. io.ktor. io.netty. org.spring org.apache. com.fasterxml.";
const PACKAGE_FOLDERS: [&str; 3] = ["/site-packages/", "/dist-packages/", "/node_modules/"];
const SDK_PACKAGES: [&str; 3] = ["mcp", "fastmcp", "@modelcontextprotocol"];
/// The packages with which SDKs call a tool and check its result.
const SDK_DEPENDENCIES: [&str; 7] =
    ["anyio", "pydantic", "starlette", "opentelemetry", "jsonschema", "zod", "mcp_types"];

pub struct Frame {
    /// The frame as the runtime wrote it.
    pub text: String,
    /// With forward slashes. Empty if the runtime names none.
    pub file: String,
    pub line_number: String,
    /// The line of code, which only Python gives.
    pub code: Option<String>,
}

impl Frame {
    pub fn new(text: &str, file: &str, line_number: &str) -> Frame {
        let file = file.trim_start_matches("file://").replace('\\', "/");
        Frame { text: text.trim().to_owned(), file, line_number: line_number.to_owned(), code: None }
    }

    pub fn place(&self) -> Option<String> {
        let name = self.file.rsplit('/').next().filter(|name| !name.is_empty())?;
        Some(format!("{name}:{}", self.line_number))
    }

    pub fn is_in_sdk(&self) -> bool {
        self.package().is_some_and(|package| SDK_PACKAGES.contains(&package))
            // The official servers share the scope of the SDK.
            && !self.file.contains("@modelcontextprotocol/server-")
    }

    /// The installed package of Python or Node that it is in.
    fn package(&self) -> Option<&str> {
        let (_, inside) = PACKAGE_FOLDERS.iter().find_map(|folder| self.file.rsplit_once(folder))?;
        inside.split('/').next()
    }

    fn is_in_runtime(&self) -> bool {
        let function = self.text.trim_start_matches("at ");
        let is_compiled = self.file.is_empty() || [".cs", ".java", ".kt"].iter().any(|end| self.file.ends_with(end));
        let is_built_in = self.file.starts_with('<') || self.file.starts_with("node:");
        is_built_in
            || (self.file.is_empty() && !self.is_in_dotnet_without_symbols())
            || RUNTIME_PATHS.iter().any(|path| self.file.contains(path))
            || (is_compiled && RUNTIME_NAMESPACES.split(' ').any(|namespace| function.starts_with(namespace)))
    }

    /// Such a frame is `at Notes.Add(String title)`, where one that is built into Node is `at Array.map (<anonymous>)`.
    fn is_in_dotnet_without_symbols(&self) -> bool {
        self.text.ends_with(')') && !self.text.contains(" (")
    }
}

/// The frames in the author's code. Frames go from the innermost on.
pub fn authors_own(frames: &[Frame]) -> Vec<&Frame> {
    let own: Vec<&Frame> = frames.iter().filter(|frame| frame.package().is_none() && !frame.is_in_runtime()).collect();
    if !own.is_empty() {
        return own;
    }
    // A server that was installed is itself a package: the first one that the SDK calls.
    let mut called = frames.iter().rev().filter(|frame| !frame.is_in_sdk()).filter_map(Frame::package);
    let Some(server) = called.find(|package| !SDK_DEPENDENCIES.contains(package)) else { return own };
    frames.iter().filter(|frame| frame.package() == Some(server) && !frame.is_in_sdk()).collect()
}
