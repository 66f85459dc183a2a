//! Fills in what the witnesses must give, from the IR interpreter before any pass. Nothing of the Adreno has a part in that.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use kshade::internals::sim::case::{Case, Expect, Expected};
use kshade::internals::sim::check::{Engine, execute};

use crate::mesa::options;

/// Prints the cases, with the interpreter's word in place of each that a run expects.
pub fn print(cases: &Path) -> Result<()> {
    for mut case in Case::load(cases)? {
        let outcomes = execute(&case, Engine::FrontEnd, &options()).with_context(|| case.name.clone())?;
        for (expect, outcome) in case.runs.iter_mut().map(|run| &mut run.expect).zip(outcomes) {
            if outcome.discarded {
                *expect = Expect { discarded: true, ..Expect::default() };
            }
            fill(&mut expect.outputs, &outcome.outputs)
                .and(fill(&mut expect.builtins, &outcome.builtins))
                .and(fill(&mut expect.buffers, &outcome.buffers))
                .and(fill(&mut expect.images, &outcome.images))
                .with_context(|| case.name.clone())?;
        }
        println!("{}", serde_json::to_string(&case)?);
    }
    Ok(())
}

fn fill<K: Ord, W: Copy + Into<Option<u32>>>(
    expected: &mut BTreeMap<K, Expected>,
    results: &BTreeMap<K, Vec<W>>,
) -> Result<()> {
    for (key, expected) in expected {
        for (index, word) in expected.words.iter_mut().enumerate().filter(|(_, word)| word.is_some()) {
            let result = results.get(key).and_then(|words| (*words.get(index)?).into());
            *word = Some(result.context("a result is not written")?);
        }
    }
    Ok(())
}
