//! Compiles every shader in a folder for every target, and checks the suggested arena sizes against what each took.
//!
//! Usage: `cargo bench --bench arena_sizes -- FOLDER`, which is searched for `*.spv`, `*.tgsi` and files of cases.

use anyhow::{Context, Result, ensure};
use kshade::api::Grants;
use kshade::internals::sim::case::Case;
use kshade::internals::sim::check::Engine;
use kshade::{Compiled, ErrorCode, Request, Source, suggested_arena_bytes, usual_arena_bytes};

/// At most one shader in so many may compile only at the second try.
const SHADERS_PER_RETRY: usize = 100;

fn gather(folder: &str) -> Result<Vec<(String, Vec<u8>)>> {
    let mut shaders = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        match path.extension().and_then(|extension| extension.to_str()) {
            Some("spv" | "tgsi") => shaders.push((path.display().to_string(), std::fs::read(&path)?)),
            Some("jsonl") => {
                for case in Case::load(&path)? {
                    shaders.push((case.name.clone(), case.source_bytes()?));
                }
            }
            _ => {}
        }
    }
    Ok(shaders)
}

fn main() -> Result<()> {
    let folder = std::env::args().skip(1).find(|argument| argument != "--bench");
    let shaders = gather(&folder.context("name a folder of shaders")?)?;
    let longest = shaders.iter().map(|(_, bytes)| bytes.len()).max().context("the folder has no shader")?;
    let mut arena = Box::new_uninit_slice(suggested_arena_bytes(longest));
    let (mut output, mut result) = (vec![0; 4 << 20], Box::<Compiled>::default());
    let grants = Grants { scratch_bytes: u32::MAX, raw_addresses: 1, ..Grants::default() };

    println!("target\tshaders\tmedian\t99th percentile\tmost\tpast the usual\tmost of the suggested");
    for engine in Engine::all() {
        let Engine::Chip(target) = engine else { continue };
        let (mut peaks, mut retries, mut share) = (Vec::new(), 0, 0f64);
        for (name, bytes) in &shaders {
            let request =
                Request { target, source: Source { bytes, ..Source::default() }, grants, ..Request::default() };
            let suggested = suggested_arena_bytes(bytes.len());
            let outcome = kshade::compile(&request, &mut arena[..suggested], &mut output, &mut result);
            let is_short = outcome.is_err_and(|error| error.code == ErrorCode::ArenaTooSmall);
            ensure!(!is_short, "{name} needs more than the suggested {suggested} bytes on {target}");
            let peak = result.statistics.arena_bytes as usize;
            retries += usize::from(outcome.is_ok() && peak > usual_arena_bytes(bytes.len()));
            share = share.max(peak as f64 / suggested as f64);
            peaks.push(peak);
        }
        peaks.sort_unstable();
        let [median, high, most] = [50, 99, 100].map(|percent| peaks[(peaks.len() - 1) * percent / 100]);
        println!("{target}\t{}\t{median}\t{high}\t{most}\t{retries}\t{:.0}%", peaks.len(), 100.0 * share);
        ensure!(retries <= peaks.len() / SHADERS_PER_RETRY, "the usual arena is too often too small on {target}");
    }
    Ok(())
}
