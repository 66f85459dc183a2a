//! Counts the instructions that the host runs inside `kshade::compile`, with callgrind. Unlike a time, it is repeatable.
//!
//!     cargo bench --bench host_instructions -- FOLDER TARGET...
//!
//! Each `*.spv` below FOLDER is compiled once. The profile is left in `target/tmp/callgrind.TARGET`, for
//! `callgrind_annotate`. With `--no-default-features --features spirv,gfx10,ir3,nv50` it builds several times sooner.

use std::error::Error;
use std::path::Path;
use std::process::Command;

use kshade::api::Grants;
use kshade::{Compiled, Request, Source, Target};

const ARENA_BYTES: usize = 64 << 20;
const OUTPUT_BYTES: usize = 1 << 20;
/// Set in the process that callgrind watches.
const IS_WATCHED: &str = "KSHADE_UNDER_CALLGRIND";

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let [folder, targets @ ..] = &arguments[..] else { return Err("usage: host_instructions FOLDER TARGET...".into()) };
    for name in targets {
        let found = Target::ALL.into_iter().find(|target| format!("{target:?}").eq_ignore_ascii_case(name));
        let target = found.ok_or_else(|| format!("{name} is no target"))?;
        if std::env::var_os(IS_WATCHED).is_some() {
            print!("{name}: {} shaders", compile_folder(Path::new(folder), target)?);
        } else {
            println!(", {:.1}M instructions", count(folder, name)? as f64 / 1e6);
        }
    }
    Ok(())
}

fn count(folder: &str, target: &str) -> Result<u64> {
    let profile = format!("{}/callgrind.{target}", env!("CARGO_TARGET_TMPDIR"));
    let status = Command::new("valgrind")
        .args(["--quiet", "--tool=callgrind", "--toggle-collect=*::compile_counted"])
        .arg(format!("--callgrind-out-file={profile}"))
        .arg(std::env::current_exe()?)
        .args([folder, target])
        .env(IS_WATCHED, "1")
        .status()
        .map_err(|error| format!("cannot run valgrind: {error}"))?;
    status.success().then_some(()).ok_or("the run under callgrind failed")?;
    let profile = std::fs::read_to_string(profile)?;
    Ok(profile.lines().find_map(|line| line.strip_prefix("totals: ")).ok_or("the profile has no total")?.parse()?)
}

/// Returns how many shaders compiled.
fn compile_folder(folder: &Path, target: Target) -> Result<u32> {
    let mut compiled = 0;
    for entry in folder.read_dir().map_err(|error| format!("{}: {error}", folder.display()))? {
        let path = entry?.path();
        if path.is_dir() {
            compiled += compile_folder(&path, target)?;
        } else if path.extension().is_some_and(|extension| extension == "spv") {
            let source = Source { bytes: &std::fs::read(path)?, ..Source::default() };
            let grants = Grants { scratch_bytes: u32::MAX, ..Grants::default() };
            let request = Request { target, source, grants, ..Request::default() };
            let (mut arena, mut output) = (Box::new_uninit_slice(ARENA_BYTES), vec![0; OUTPUT_BYTES]);
            compiled += u32::from(compile_counted(&request, &mut arena, &mut output, &mut Compiled::default()));
        }
    }
    Ok(compiled)
}

/// Callgrind counts between its entry and its exit.
#[inline(never)]
fn compile_counted(
    request: &Request,
    arena: &mut [std::mem::MaybeUninit<u8>],
    output: &mut [u8],
    result: &mut Compiled,
) -> bool {
    kshade::compile(std::hint::black_box(request), arena, output, result).is_ok()
}
