//! `kshade disasm`.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use kshade::Target;
use kshade::api::Stage;
use kshade::internals::sim::listing::{Notes, Row, render};
use kshade::internals::{front, sim};

use crate::files::{self, ShaderFile};
use crate::listing::{Show, comments};
use crate::request::{stage_parser, wave_parser};

/// Lists machine code, such as `compile --emit bin` writes.
#[derive(clap::Args)]
pub struct Disasm {
    /// The code. `-` is standard input.
    file: PathBuf,
    /// gfx1010, gfx1030, a330, a420, a530, a618, a630, nv50 or nva3.
    #[arg(long)]
    target: Target,
    /// Lanes a wave on GFX10.
    #[arg(long, default_value = "64", value_parser = wave_parser())]
    wave: u32,
    /// The stage, which Tesla code needs in order to be read.
    #[arg(long, value_parser = stage_parser())]
    stage: Option<Stage>,
    /// List only this many bytes, and so leave out the padding and the constants.
    #[arg(long, value_name = "BYTES")]
    code_bytes: Option<usize>,
    /// What to tell of each instruction, separated by commas. The code alone gives neither `live` nor `source`.
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    show: Vec<Show>,
}

impl Disasm {
    pub fn run(self) -> Result<()> {
        let needs_source = self.show.iter().any(|what| matches!(what, Show::Live | Show::Source));
        ensure!(!needs_source, "--show live and source need the shader; `kshade compile` takes it");
        let file = ShaderFile::read(&self.file)?;
        let (name, length) = (&file.name, file.bytes.len());
        ensure!(
            front::Language::of(&file.bytes) != front::Language::Spirv,
            "{name} is SPIR-V, not machine code; `kshade compile` takes it"
        );
        ensure!(length <= front::MAX_SOURCE_BYTES as usize, "{name} is over {} bytes", front::MAX_SOURCE_BYTES);
        let is_tesla = matches!(self.target, Target::Nv50 | Target::Nva3);
        ensure!(!is_tesla || self.stage.is_some(), "Tesla code reads differently in each stage, so it needs --stage");
        let code = file.bytes.get(..self.code_bytes.unwrap_or(length)).context("--code-bytes is past the end")?;
        if code.is_empty() || !code.len().is_multiple_of(4) {
            return Err(file.blame(anyhow!("{} bytes are no machine code, which is whole words", code.len())));
        }
        let rows = sim::rows(code, self.target, self.stage.unwrap_or_default(), self.wave);
        let notes = |row: &Row| Notes { heading: None, comments: comments(row, code, &self.show, None) };
        let listing = render(&rows.map_err(|error| file.blame(error))?, "L", notes);
        files::write(None, listing.as_bytes(), &[])?;
        // A GFX10 listing goes on past a word that is no instruction, and shows it as data.
        match listing.lines().position(|line| line.starts_with(".long ")) {
            Some(index) => Err(file.blame(anyhow!(
                "line {} of the listing is no instruction; --code-bytes leaves out constants",
                index + 1
            ))),
            None => Ok(()),
        }
    }
}
