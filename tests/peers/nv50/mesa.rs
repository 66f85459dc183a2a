//! Runs Mesa's binaries on the corpus cases made from the same shaders.
//!
//! Where a case fails, the shader must have one of the traits that are known to put the fault outside the simulator.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};
use kshade::sim::case::Case;

use crate::saved::Saved;

/// The known causes explain a few cases. If many fail, they are hiding a fault of ours.
const LEAST_AGREEMENT_PERCENT: usize = 90;

pub fn check(cases: &Path, folder: &Path) -> Result<()> {
    let (mut agreed, mut disagreed) = (0, BTreeMap::new());
    for case in Case::load(cases)? {
        let Some(saved) = Saved::load(folder, &case.source)? else { continue };
        match case.runs.iter().try_for_each(|run| run.expect.check(&saved.launch(case.stage, run)?)) {
            Ok(()) => agreed += 1,
            Err(error) => {
                println!("{}: {error:#}", case.name);
                *disagreed.entry(known_cause(&saved)).or_insert(0) += 1;
            }
        }
    }
    for (cause, count) in &disagreed {
        println!("{count} disagree: {}", cause.unwrap_or("no known cause"));
    }
    let total = agreed + disagreed.values().sum::<usize>();
    println!("{agreed} of {total} cases agree");
    ensure!(!disagreed.contains_key(&None), "some cases disagree for no known cause");
    ensure!(agreed > 0 && agreed * 100 >= total * LEAST_AGREEMENT_PERCENT, "too few cases agree");
    Ok(())
}

fn known_cause(saved: &Saved) -> Option<&'static str> {
    let interface = &saved.interface;
    let attributes =
        interface.inputs.iter().filter(|name| name.starts_with("attribute") && name.ends_with('x')).count();
    let causes = [
        (!saved.reflection.images.is_empty(), "the image descriptions that Mesa keeps in c15[] are not saved"),
        (interface.shared_bytes > 0, "Mesa puts shared variables over the launch header, or beyond 16 KiB"),
        (
            interface.uniform_blocks.keys().any(|name| name.contains('[')),
            "Mesa miscompiles an indexed array of uniform blocks",
        ),
        (attributes < saved.attribute_locations().len(), "Mesa dropped an attribute, and which one is not saved"),
    ];
    causes.into_iter().find_map(|(applies, cause)| applies.then_some(cause))
}
