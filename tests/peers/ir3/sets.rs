//! Runs cases on an a630 with their resources in bindless sets.

#[path = "../../ir3/launch/set_map.rs"]
mod set_map;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use kshade::api::Specialization;
use kshade::internals::sim;
use kshade::internals::sim::case::Case;
use kshade::internals::sim::check::is_unsupported;
use kshade::internals::sim::ir3::decode::words;
use kshade::{Request, Source, Target, host};

use crate::mesa::options;

/// Every run must pass. Prints the distinct words that reach resources, for Mesa's disassembler.
pub fn check(files: &[&str]) -> Result<()> {
    const FIRST_RESOURCE_CATEGORY: u64 = 5;
    let (mut emitted, options, mut passed) = (BTreeSet::new(), options(), 0);
    for file in files {
        for (case, index) in Case::load(Path::new(file))?.into_iter().zip(0..) {
            let bytes = case.source_bytes()?;
            let specializations: Vec<_> =
                case.specialization.iter().map(|(&id, &bits)| Specialization { id, bits }).collect();
            let source = Source {
                bytes: &bytes,
                stage: case.stage.into(),
                specializations: &specializations,
                ..Source::default()
            };
            let (state, grants) = (options.state, options.grants);
            let request = Request { target: Target::A630, source, state, grants, ..Request::default() };
            let map = match host::compile(&request) {
                Err(error) if is_unsupported(&error) => continue,
                slotted => set_map::in_sets(&slotted.context(case.name.clone())?.result, index % 2 == 1),
            };
            let binary = host::compile(&Request { bindings: Some(&map), ..request }).context(case.name.clone())?;
            for run in &case.runs {
                sim::run(&binary, run).and_then(|outcome| run.expect.check(&outcome)).context(case.name.clone())?;
            }
            passed += usize::from(!map.is_empty() && !case.runs.is_empty());
            emitted.extend(words(binary.code())?.filter(|word| word >> 61 >= FIRST_RESOURCE_CATEGORY));
        }
    }
    ensure!(passed > 0, "no case has a resource");
    eprintln!("{passed} cases pass with their resources in sets");
    emitted.iter().for_each(|word| println!("{word:016x}"));
    Ok(())
}
