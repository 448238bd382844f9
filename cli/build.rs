//! Lays out a release build so that a run touches few of its pages.
//!
//! A run uses about a twentieth of the program's code, and the kernel maps 64 KB round each page that is touched. Spread
//! out, that code is most of a small run's memory. `link_order.txt` names it, and a linker script puts it together.
//! Names that have gone stale, or a linker that takes no such script, cost only that memory.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

const ORDER: &str = "link_order.txt";
/// Shrinks the table that the loader reads from megabytes to kilobytes. It takes glibc 2.36.
const PACKED_RELOCATIONS: &str = "-Wl,-z,pack-relative-relocs";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={ORDER}");
    let target = env::var("TARGET")?;
    if env::var("PROFILE")? != "release" || !target.ends_with("linux-gnu") || env::var("HOST")? != target {
        return Ok(());
    }
    let folder = PathBuf::from(env::var("OUT_DIR")?);
    let script = folder.join("link_order.ld");
    fs::write(&script, linker_script(&fs::read_to_string(ORDER)?))?;
    for argument in [format!("-T{}", script.display()), PACKED_RELOCATIONS.into()] {
        if links_and_runs(&argument, &folder)? {
            println!("cargo::rustc-link-arg-bins={argument}");
        }
    }
    Ok(())
}

/// Each line has a crate, the name of a function's section up to its hash, and the hashes of the copies that were used. A blank line
/// parts what every run uses from the rest.
fn linker_script(order: &str) -> String {
    let (mut exact, mut by_name) = (String::new(), String::new());
    for group in order.split("\n\n") {
        let mut crates: BTreeMap<&str, [String; 2]> = BTreeMap::new();
        for line in group.lines().filter(|line| !line.starts_with('#')) {
            let words: Vec<&str> = line.split(' ').collect();
            let [owner, name, ref hashes @ ..] = *words else { continue };
            let [used, all] = crates.entry(owner).or_default();
            if hashes.is_empty() {
                *used += &format!(" {name} {name}.*");
            } else {
                used.extend(hashes.iter().map(|hash| format!(" {name}17h{hash}E*")));
                // Another compiler, or another version of a dependency, gives other hashes.
                *all += &format!(" {name}17h*");
            }
        }
        for (owner, lists) in crates {
            for (script, list) in [&mut exact, &mut by_name].into_iter().zip(lists).filter(|(_, list)| !list.is_empty())
            {
                *script += &format!("    */lib{owner}-*:*({list})\n");
            }
        }
    }
    format!("SECTIONS {{\n  .text.used : {{\n{exact}{by_name}  }}\n}} INSERT BEFORE .text;\n")
}

/// Whether an empty program works with this argument to the linker that the build uses.
fn links_and_runs(argument: &str, folder: &Path) -> Result<bool, Box<dyn Error>> {
    let (source, program) = (folder.join("probe.rs"), folder.join("probe"));
    fs::write(&source, "fn main() {}")?;
    let mut rustc = Command::new(env::var("RUSTC")?);
    rustc.args(env::var("CARGO_ENCODED_RUSTFLAGS")?.split('\x1f').filter(|flag| !flag.is_empty()));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.arg(format!("-Clink-arg={argument}")).arg(&source).arg("-o").arg(&program);
    let succeeds = |command: &mut Command| command.stderr(Stdio::null()).status().is_ok_and(|status| status.success());
    Ok(succeeds(&mut rustc) && succeeds(&mut Command::new(&program)))
}
