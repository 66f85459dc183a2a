//! Compares the cycles of our code with those of a peer's, over many shaders.

use std::fmt;

use anyhow::Result;

use super::case::Case;
use crate::api::{Grants, State};
use crate::{Request, Source, Target, host};

const WORST_SHOWN: usize = 20;

/// Our code for a case, under the command line's defaults.
pub fn compile_case(case: &Case, target: Target, wave_size: u32) -> Result<host::Binary> {
    Ok(host::compile(&Request {
        target,
        source: Source { bytes: &case.source_bytes()?, stage: case.stage.into(), ..Source::default() },
        state: State { wave_size, ..State::default() },
        grants: Grants { scratch_bytes: u32::MAX, ..Grants::default() },
        ..Request::default()
    })?)
}

/// A shader's name, our cycles and the peer's.
type Row = (String, u64, u64);

#[derive(Default)]
pub struct Comparison(Vec<Row>);

impl Comparison {
    pub fn add(&mut self, name: &str, ours: u64, theirs: u64) {
        self.0.push((name.into(), ours, theirs));
    }
}

/// A few long dispatches make most of the total, so the mean of the ratios is given too.
impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let ratio = |&(_, ours, theirs): &Row| ours as f64 / theirs as f64;
        let (ours, theirs) = self.0.iter().fold((0, 0), |(ours, theirs), row| (ours + row.1, theirs + row.2));
        let mean = (self.0.iter().map(|row| ratio(row).ln()).sum::<f64>() / self.0.len() as f64).exp();
        let total = ours as f64 / theirs as f64;
        writeln!(f, "cycles: {ours} against the peer's {theirs}, or {total:.3} times; geometric mean {mean:.3}")?;
        let mut rows: Vec<_> = self.0.iter().collect();
        let mut show = |title: &str, loss: &dyn Fn(&Row) -> f64| {
            writeln!(f, "{title}:")?;
            rows.sort_by(|one, other| loss(other).total_cmp(&loss(one)));
            let mut worst = rows.iter().take(WORST_SHOWN);
            worst.try_for_each(|row| writeln!(f, "{:6.2} on {:7}  {}", ratio(row), row.2, row.0))
        };
        show("highest ratios", &ratio)?;
        show("most cycles lost", &|&(_, ours, theirs)| ours as f64 - theirs as f64)
    }
}
