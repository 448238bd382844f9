use serde_json::Value as Json;
use std::fs;
use std::process::{Command, Output};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_dyepack");
pub const RUN: &str = "run plan.py --policy policy.toml --tools tools.json";
pub const POLICY: &str = "version = 1\n[tools.pin]\naudience = []\n[tools.send]\n[tools.share]\nfallback = \"ask\"\n";
pub const TOOLS: &str = r#"{"tools": {
  "pin": {"returns": 3},
  "send": {"inputSchema": {"properties": {"x": {}}}, "returns": null},
  "share": {"inputSchema": {"properties": {"x": {}}}, "returns": null}
}}"#;

/// A folder with a plan, a policy and a tools file.
pub struct Folder(pub TempDir);

impl Folder {
    pub fn new(plan: &str) -> Folder {
        Folder(TempDir::new().unwrap()).with("plan.py", plan).with("policy.toml", POLICY).with("tools.json", TOOLS)
    }

    pub fn with(self, name: &str, content: impl AsRef<[u8]>) -> Folder {
        fs::write(self.0.path().join(name), content).unwrap();
        self
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(BINARY);
        command
            .args(arguments.split_whitespace())
            .current_dir(&self.0)
            .env("DYEPACK_STATE", self.0.path().join("state"));
        command
    }

    pub fn dyepack(&self, arguments: &str) -> Outcome {
        self.command(arguments).output().unwrap().into()
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Outcome {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Outcome {
    pub fn json(&self) -> Json {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self:?}"))
    }
}
