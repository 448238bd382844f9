//! The functions of `fs`, as plans see them.

use crate::builtin::Function;
use serde_json::{Value as Json, json};

pub fn functions() -> Vec<Function> {
    let text = || json!({"type": "string"});
    let bytes = || json!({"type": "string", "contentEncoding": "base64"});
    let texts = || json!({"type": "array", "items": {"type": "string"}});
    let nothing = || json!({"type": "null"});
    let path = || json!({"path": text()});
    let both = || json!({"src": text(), "dst": text()});
    let function = |name, properties: Json, required, returns, description| {
        Function::new(name, description, properties, required, returns)
    };
    vec![
        function("fs.read", path(), 1, text(), "The text of a UTF-8 file."),
        function("fs.read_bytes", path(), 1, bytes(), "The bytes of a file."),
        function(
            "fs.write",
            json!({"path": text(), "text": text()}),
            2,
            nothing(),
            "Replaces or makes a file, and the folders on the way to it.",
        ),
        function("fs.write_bytes", json!({"path": text(), "data": bytes()}), 2, nothing(), "Like fs.write, for bytes."),
        function(
            "fs.list",
            json!({"path": {"type": "string", "default": "."}}),
            0,
            texts(),
            "The names in a folder, sorted.",
        ),
        function("fs.exists", path(), 1, json!({"type": "boolean"}), "Whether a file or folder is there."),
        function(
            "fs.glob",
            json!({"pattern": text()}),
            1,
            texts(),
            "The paths that match, sorted. `**` is any depth, and a final `/` keeps only folders.",
        ),
        function("fs.mkdir", path(), 1, nothing(), "Makes a folder and those on the way to it, unless it is there."),
        function("fs.copy", both(), 2, nothing(), "Copies a file or folder. `dst` is the whole new path."),
        function("fs.rename", both(), 2, nothing(), "Moves a file or folder. `dst` is the whole new path."),
        function(
            "fs.delete",
            json!({"path": text(), "recursive": {"type": "boolean", "default": false}}),
            1,
            nothing(),
            "Deletes a file or an empty folder, or with `recursive`, a folder and all in it.",
        ),
    ]
}
