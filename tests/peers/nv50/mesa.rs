//! Runs Mesa's binaries in the simulator. Where one gives the values that its case expects, each instruction that it
//! ran is a witness that the simulator, and so the compiler, understands that kind rightly.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use kshade::api::Grants;
use kshade::internals::sim::case::Case;
use kshade::internals::sim::check::is_unsupported;
use kshade::{Request, Source, Target};

use crate::kinds::{self, Kinds};
use crate::saved::Saved;

/// Prints a line for each case that fails, and writes the kinds that the others ran to `witnessed`.
pub fn run(cases: &Path, folder: &Path, witnessed: &Path) -> Result<()> {
    let (cases, mut kinds, mut passed) = (Case::load(cases)?, Kinds::new(), 0);
    for case in &cases {
        match run_case(case, folder, &mut kinds) {
            Ok(()) => passed += 1,
            Err(error) => println!("{}\t{error:#}", case.name),
        }
    }
    eprintln!("Mesa's binaries pass {passed} of {} cases, and run {} kinds of instruction", cases.len(), kinds.len());
    ensure!(passed > 0, "no case passes");
    Ok(std::fs::write(witnessed, String::from_iter(kinds.into_iter().map(|kind| kind + "\n")))?)
}

fn run_case(case: &Case, folder: &Path, kinds: &mut Kinds) -> Result<()> {
    let saved = Saved::load(folder, &case.source)?.context("Mesa did not compile it")?;
    let mut ran = Vec::new();
    for run in &case.runs {
        let (outcome, executed) = saved.launch(case.stage, run)?;
        run.expect.check(&outcome)?;
        ran.extend(kinds::instructions(&saved.code, case.stage.into(), |word| executed[word])?);
    }
    ran.iter().for_each(|instruction| kinds::add(kinds, instruction));
    Ok(())
}

/// Prints each kind that we emit for the case files, on either chip, and that is not in `witnessed`.
pub fn unwitnessed(witnessed: &Path, files: &[&str]) -> Result<()> {
    let mut first_cases = BTreeMap::new();
    for file in files {
        for case in Case::load(Path::new(file))? {
            for kind in emitted(&case).with_context(|| case.name.clone())? {
                first_cases.entry(kind).or_insert_with(|| case.name.clone());
            }
        }
    }
    ensure!(!first_cases.is_empty(), "no case was compiled");
    let (witnessed, all) = (std::fs::read_to_string(witnessed)?, first_cases.len());
    first_cases.retain(|kind, _| !witnessed.lines().any(|line| line == kind));
    first_cases.iter().for_each(|(kind, case)| println!("{kind}\tas in {case}"));
    eprintln!("we emit {all} kinds of instruction, of which {} have no witness", first_cases.len());
    Ok(())
}

fn emitted(case: &Case) -> Result<Kinds> {
    let (bytes, mut kinds) = (case.source_bytes()?, Kinds::new());
    let source = Source { bytes: &bytes, stage: case.stage.into(), ..Source::default() };
    let grants = Grants { scratch_bytes: u32::MAX, push_constant_bytes: u32::MAX, ..Grants::default() };
    for target in [Target::Nv50, Target::Nva3] {
        match kshade::host::compile(&Request { target, source, grants, ..Request::default() }) {
            Ok(binary) => {
                let instructions = kinds::instructions(binary.code(), case.stage.into(), |_| true)?;
                instructions.iter().for_each(|instruction| kinds::add(&mut kinds, instruction));
            }
            Err(error) if is_unsupported(&error) => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(kinds)
}
