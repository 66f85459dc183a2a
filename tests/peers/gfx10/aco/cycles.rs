//! ACO's side of `benches/cycles`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Result;
use kshade::Target;
use kshade::internals::sim::case::{Case, Stage};
use kshade::internals::sim::gfx10::WaveSize;

use super::launch::Binary;
use crate::Setting;
use crate::cycles::{self, Peer, Timed};

/// RADV gives each vertex shader an `s_setprio` and an export of the primitive's ID, which a plain stage can omit.
const VERTEX_EXTRAS: usize = 2;

#[derive(clap::Args)]
pub struct Options {
    /// The peer's `compile` script.
    peer: PathBuf,
    #[command(flatten)]
    common: cycles::Arguments,
    /// The chip and the wave size. A case that needs a subgroup size gets that one.
    #[arg(long, default_value = "gfx1030-wave64")]
    setting: Setting,
}

pub fn run(options: &Options) -> Result<()> {
    cycles::run(options, &options.common)
}

impl Options {
    fn setting_of(&self, case: &Case) -> Setting {
        let wave = |lanes| if lanes == 32 { WaveSize::Wave32 } else { WaveSize::Wave64 };
        Setting { wave: case.subgroup_size().map_or(self.setting.wave, wave), ..self.setting }
    }

    fn module(&self, case: &Case) -> Result<PathBuf> {
        cycles::cached_module(&format!("aco-{}", self.setting_of(case)), case)
    }
}

impl Peer for Options {
    fn setting(&self, case: &Case) -> (Target, u32) {
        (self.setting.target(), self.setting_of(case).lanes())
    }

    fn takes(&self, case: &Case) -> bool {
        super::can_run(case)
            && !super::is_chained(case)
            && !include_str!("uncompiled.list").lines().any(|name| name == case.name)
    }

    fn compile(&self, cases: &[Case]) -> Result<()> {
        let mut missing = BTreeMap::<_, (Setting, BTreeSet<_>)>::new();
        for case in cases {
            let (path, setting) = (self.module(case)?, self.setting_of(case));
            if let (false, Some(folder)) = (path.with_added_extension("json").exists(), path.parent()) {
                std::fs::create_dir_all(folder)?;
                std::fs::write(&path, case.source_bytes()?)?;
                missing.entry(folder.to_owned()).or_insert((setting, BTreeSet::new())).1.insert(path);
            }
        }
        missing.iter().try_for_each(|(folder, (setting, paths))| super::compile(&self.peer, *setting, folder, paths))
    }

    fn time(&self, case: &Case) -> Result<Timed> {
        let binary = Binary::load(&self.module(case)?, &case.source_bytes()?, self.setting_of(case))?;
        let (cycles, _) = super::check(&binary, case)?;
        // ACO aligns loops with `s_nop`.
        let instructions = binary.mnemonics.iter().filter(|mnemonic| *mnemonic != "s_nop").count();
        let extras = if case.stage == Stage::Vert { VERTEX_EXTRAS } else { 0 };
        Ok(Timed { cycles, instructions: instructions - extras, listing: binary.listing })
    }
}
