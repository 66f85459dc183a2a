//! Works with the fuzz targets' inputs in an ordinary build, which is much quicker to make than an instrumented one.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fs;
use std::panic::{self, catch_unwind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use kshade_fuzz::choices::{Choices, noise};
use kshade_fuzz::{ENDINGS, FuzzTarget, HEADER_BYTES, Input, TARGETS, generated_source, is_spirv, pieces};

const USAGE: &str = "usage: triage COMMAND TARGET ...
  seed TARGET CORPUS SHADERS...    fills the folder CORPUS from shaders, and folders of them
  replay TARGET INPUTS...          checks inputs, and folders of them
  search TARGET CORPUS FROM..TO    checks a mutant for each seed, and saves a shrunk input for each kind of fault
  shrink TARGET INPUT              makes a failing input smaller, in place
  show TARGET INPUT                prints the request, the shader, its IR and its code";
const GENERATED_SEEDS: u64 = 64;
const COMMONEST_ENDINGS: usize = 10;
const MAX_SHRINKING_STEPS: u32 = 3000;

thread_local! {
    /// The place and the message of the last panic.
    static PANIC: Cell<String> = Cell::default();
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [command, name, first, rest @ ..] = &arguments[..] else { bail!(USAGE) };
    let target =
        TARGETS.iter().find(|target| target.name == name).with_context(|| format!("no target is called {name}"))?;
    panic::set_hook(Box::new(|panic| PANIC.set(panic.to_string().replace('\n', " "))));
    let read = || fs::read(first).with_context(|| format!("cannot read {first}"));
    match (command.as_str(), rest) {
        ("seed", _) => seed(target, Path::new(first), rest),
        ("replay", _) => replay(target, &arguments[2..]),
        ("search", [range]) => {
            let (from, to) = range.split_once("..").context(USAGE)?;
            search(target, &arguments[2..3], from.parse()?..to.parse()?)
        }
        ("shrink", []) => Ok(fs::write(first, shrink(target, read()?))?),
        ("show", []) => {
            println!("{}", target.describe(&read()?));
            replay(target, &arguments[2..])
        }
        _ => bail!(USAGE),
    }
}

fn files(paths: &[String]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths.iter().map(PathBuf::from) {
        match fs::read_dir(&path) {
            Ok(entries) => files.extend(entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?),
            Err(_) => files.push(path),
        }
    }
    files.sort();
    Ok(files)
}

fn seed(target: &FuzzTarget, corpus: &Path, shaders: &[String]) -> Result<()> {
    let inputs: Vec<Vec<u8>> = match target.input {
        Input::Choices => (0..GENERATED_SEEDS).map(|seed| noise(seed, 40 * seed as usize)).collect(),
        Input::Shader { spirv, tgsi } => {
            let mut sources = files(shaders)?.iter().map(fs::read).collect::<Result<Vec<_>, _>>()?;
            sources.extend((0..GENERATED_SEEDS).map(generated_source));
            sources.retain(|source| if is_spirv(source) { spirv } else { tgsi });
            let header =
                |index: usize| std::array::from_fn::<_, HEADER_BYTES, _>(|at| if at == 0 { index as u8 } else { 0 });
            sources.iter().enumerate().map(|(index, source)| [&header(index)[..], source].concat()).collect()
        }
    };
    fs::create_dir_all(corpus)?;
    Ok(inputs
        .iter()
        .enumerate()
        .try_for_each(|(index, input)| fs::write(corpus.join(format!("seed-{index}")), input))?)
}

fn fault(target: &FuzzTarget, input: &[u8]) -> Option<String> {
    let checked = catch_unwind(|| (target.check)(input).err().map(|error| format!("{error:#}")));
    checked.unwrap_or_else(|_| Some(PANIC.take()))
}

/// The words of a message's last part that have no digit, which faults of one kind share.
fn kind(fault: &str) -> String {
    let last = fault.rsplit(": ").find(|part| part.starts_with(char::is_alphabetic)).unwrap_or(fault);
    let words = last.split(' ').filter(|word| !word.contains(|letter: char| letter.is_ascii_digit()));
    fault.chars().take(2).chain(words.flat_map(str::chars)).collect()
}

fn replay(target: &FuzzTarget, paths: &[String]) -> Result<()> {
    let mut failed = 0;
    for file in files(paths)? {
        if let Some(fault) = fault(target, &fs::read(&file)?) {
            println!("{}: {fault}", file.display());
            failed += 1;
        }
    }
    ensure!(failed == 0, "{failed} inputs failed");
    Ok(())
}

fn search(target: &FuzzTarget, corpus: &[String], seeds: std::ops::Range<u64>) -> Result<()> {
    let corpus = files(corpus)?.iter().map(fs::read).collect::<Result<Vec<_>, _>>()?;
    let mut found = BTreeMap::new();
    for seed in seeds {
        let bytes = noise(seed, 4096);
        let choices = &mut Choices(&bytes);
        let input = match target.input {
            Input::Choices => choices.0.to_vec(),
            Input::Shader { .. } => {
                let start =
                    [&choices.bits().to_le_bytes(), &corpus[choices.below(corpus.len())][HEADER_BYTES..]].concat();
                (0..choices.below(6)).fold(start, |input, _| FuzzTarget::mutate(&input, choices.bits().into()))
            }
        };
        let Some(first) = fault(target, &input) else { continue };
        let count = found.entry(kind(&first)).or_insert(0);
        *count += 1;
        if *count == 1 {
            let (input, path) = (shrink(target, input), format!("{}-{seed}", target.name));
            println!("{path}: {}", fault(target, &input).unwrap_or(first));
            fs::write(path, input)?;
        }
    }
    let mut endings = Vec::from_iter(ENDINGS.take());
    endings.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    endings.iter().take(COMMONEST_ENDINGS).for_each(|(ending, count)| println!("{count:8} {ending}"));
    ensure!(found.is_empty(), "faults, by kind: {found:#?}");
    Ok(())
}

/// Leaves out runs of pieces, or makes choices zero, for as long as the fault stays of its kind.
fn shrink(target: &FuzzTarget, mut input: Vec<u8>) -> Vec<u8> {
    let (wanted, mut steps) = (fault(target, &input).map(|fault| kind(&fault)), 0..MAX_SHRINKING_STEPS);
    let is_shader = target.input != Input::Choices;
    let mut keeps_fault =
        |input: &[u8]| steps.next().is_some() && fault(target, input).map(|fault| kind(&fault)) == wanted;
    // The end of a series of choices goes first, which is cheap and leaves the others as they are.
    for step in (0..12).rev().filter(|_| !is_shader) {
        let shorter = input.len().saturating_sub(1 << step);
        input.truncate(if keeps_fault(&input[..shorter]) { shorter } else { input.len() });
    }
    for run in [64, 16, 8, 4, 2, 1, 3, 1] {
        let mut at = usize::from(is_shader);
        loop {
            let pieces = if is_shader { pieces(&input) } else { input.chunks(1).collect() };
            let Some(rest) = pieces.get(at + run..) else { break };
            let with = |middle: &[u8]| [&pieces[..at].concat()[..], middle, &rest.concat()].concat();
            let mut candidates = [Some(with(&[])), (!is_shader).then(|| with(&vec![0; run]))].into_iter().flatten();
            let smaller = candidates.find(|candidate| *candidate != input && keeps_fault(candidate));
            at += if smaller.as_ref().is_some_and(|smaller| smaller.len() < input.len()) { 0 } else { run };
            input = smaller.unwrap_or(input);
        }
    }
    input
}
