//! Asks LLVM's wait and hazard passes what they would add to our code.
//!
//! Starting LLVM costs more than judging a shader, so many go into one program. That begins with a branch to each, and
//! so each is entered with nothing pending, as it would be alone.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use kshade::Source;
use kshade::internals::sim::case::Case;
use walkdir::WalkDir;

use crate::{Sample, Setting, load_cases};

const S_CBRANCH_SCC1: u32 = 0xbf85_0000;
const S_ENDPGM: u32 = 0xbf81_0000;
const S_NOP: u32 = 0xbf80_0000;
const S_WAITCNT: u32 = 0xbf8c_0000;
/// A bundle ends once it has so many bytes, well within a branch's reach.
const BUNDLE_BYTES: usize = 48 << 10;

#[derive(clap::Args)]
pub struct Options {
    /// The peer's `second-opinion` script.
    peer: PathBuf,
    /// A folder of SPIR-V modules.
    modules: PathBuf,
    /// A folder for the code.
    folder: PathBuf,
    /// Cases, as JSON lines.
    cases: Vec<PathBuf>,
    /// Take only every Nth module.
    #[arg(long, default_value = "1", value_name = "N")]
    every: NonZeroUsize,
    /// Plant a fault: take its waits out of the last shader.
    #[arg(long)]
    plant: bool,
    #[command(flatten)]
    sample: Sample,
}

struct Shader {
    name: String,
    code: Vec<u8>,
}

/// The code of `shaders` as one program, and the shader that starts at each byte.
fn bundle(shaders: &[Shader]) -> (Vec<u8>, BTreeMap<usize, &str>) {
    let (mut branches, mut starts, mut start) = (Vec::new(), BTreeMap::new(), 4 * (shaders.len() + 1));
    for (index, shader) in shaders.iter().enumerate() {
        branches.push(S_CBRANCH_SCC1 | (start / 4 - index - 1) as u32);
        starts.insert(start, shader.name.as_str());
        start += shader.code.len();
    }
    let head = branches.into_iter().chain([S_ENDPGM]).flat_map(u32::to_le_bytes);
    (head.chain(shaders.iter().flat_map(|shader| shader.code.iter().copied())).collect(), starts)
}

fn compile_all(options: &Options, cases: &[Case], setting: Setting) -> Result<Vec<Shader>> {
    let entries = WalkDir::new(&options.modules).sort_by_file_name().into_iter().collect::<Result<Vec<_>, _>>()?;
    let mut distinct = BTreeMap::new();
    for path in entries.iter().filter(|entry| entry.file_type().is_file()).step_by(options.every.get()) {
        let name = path.path().strip_prefix(&options.modules)?.display().to_string();
        let code = setting.compile(Source { bytes: &std::fs::read(path.path())?, ..Source::default() });
        distinct.extend(code.with_context(|| name.clone())?.into_iter().map(|code| (code, name.clone())));
    }
    distinct.extend(setting.compile_all(cases)?.into_iter().map(|(code, name)| (code, name.into())));
    Ok(distinct.into_iter().map(|(code, name)| Shader { name, code }).collect())
}

fn judge(options: &Options, cases: &[Case], setting: Setting) -> Result<()> {
    let mut shaders = compile_all(options, cases, setting)?;
    let last = shaders.last_mut().context("no module compiled")?;
    if options.plant {
        let words = last.code.as_chunks_mut().0.iter_mut();
        words.filter(|word| u32::from_le_bytes(**word) & !0xffff == S_WAITCNT).for_each(|it| *it = S_NOP.to_le_bytes());
    }
    let (mut bundles, mut bytes) = (BTreeMap::new(), 0);
    let is_room = |shader: &Shader, _: &Shader| {
        bytes = Some(bytes + shader.code.len()).filter(|&bytes| bytes < BUNDLE_BYTES).unwrap_or(0);
        bytes != 0
    };
    for shaders in shaders.chunk_by(is_room) {
        let (path, (code, starts)) = (options.folder.join(format!("{setting}-{}.bin", bundles.len())), bundle(shaders));
        std::fs::write(&path, code)?;
        bundles.insert(path.display().to_string(), starts);
    }
    let output = Command::new(&options.peer)
        .args(["--chip", &setting.target().to_string(), "--wave", &setting.lanes().to_string()])
        .args(bundles.keys())
        .output()
        .with_context(|| format!("cannot run {}", options.peer.display()))?;
    let (table, summary) = (String::from_utf8(output.stdout)?, String::from_utf8(output.stderr)?);
    let rows: Vec<_> = table.lines().skip(1).collect();
    ensure!(output.status.code() == Some((!rows.is_empty()).into()), "{summary}");
    for row in rows {
        let [path, offset, addition, instruction] = row.split('\t').collect::<Vec<_>>()[..] else {
            bail!("read {row}")
        };
        let offset = usize::from_str_radix(offset.trim_start_matches("0x"), 16)?;
        let (start, name) =
            bundles[path].range(..=offset).next_back().with_context(|| format!("no shader has {row}"))?;
        println!("{setting} {name}: {addition} before {instruction}\tat {:#x}", offset - start);
    }
    eprint!("{setting}: {} shaders; {summary}", shaders.len());
    Ok(())
}

pub fn run(options: &Options) -> Result<()> {
    std::fs::create_dir_all(&options.folder)?;
    let [sampled, _] = options.sample.split()?;
    let cases = [load_cases(&options.cases)?, sampled].concat();
    Setting::each(&Setting::ALL, |setting| judge(options, &cases, setting)).map(drop)
}
