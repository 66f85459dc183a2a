//! `kshade reflect`.

use std::path::PathBuf;

use anyhow::Result;
use kshade::api::{EntryPoint, Stage};
use kshade::{Request, Source, host};
use serde_json::json;

use crate::files::{self, ShaderFile};
use crate::request::{Selection, stage_name, stage_parser};

/// Prints what a shader declares, as JSON.
#[derive(clap::Args)]
pub struct Reflect {
    /// SPIR-V or TGSI text.
    file: PathBuf,
    /// The stage of the entry point.
    #[arg(long, value_parser = stage_parser())]
    stage: Option<Stage>,
    #[command(flatten)]
    selection: Selection,
    /// Where to write it [default: standard output].
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

impl Reflect {
    pub fn run(self) -> Result<()> {
        let file = ShaderFile::read(&self.file)?;
        self.selection.require_declared([&file])?;
        let source = Source {
            entry_point: self.selection.entry().as_bytes(),
            stage: self.stage.unwrap_or_default(),
            specializations: &self.selection.over(&[]),
            ..file.source()
        };
        let found = host::reflect(&Request { source, ..Request::default() }).map_err(|error| file.blame(error))?;
        let describe = |entry: &EntryPoint| {
            let stage = (entry.stage != Stage::Any).then(|| stage_name(entry.stage));
            json!({"name": String::from_utf8_lossy(entry.name()), "stage": stage})
        };
        let json = json!({
            "entry_points": found.entry_points.iter().map(describe).collect::<Vec<_>>(),
            "entry_point": found.entry_point,
            "workgroup_size": found.workgroup_size,
            "specializations": *found.specializations,
            "push_constant_offset": found.push_constant_offset,
            "push_constant_bytes": found.push_constant_bytes,
            "resources": *found.resources,
            "inputs": *found.inputs,
            "outputs": *found.outputs,
            "feedback": found.feedback,
        });
        files::write(self.output.as_deref(), format!("{json:#}\n").as_bytes(), &[&self.file])
    }
}
