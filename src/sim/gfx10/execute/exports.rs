//! Records exports, and checks them against what the launch state told the fixed-function units to expect.

use anyhow::{Result, bail, ensure};

use super::{Group, Wave};
use crate::sim::gfx10::Chip;
use crate::sim::gfx10::isa::{Export, ExportTarget, field};

/// The formats of `SPI_SHADER_COL_FORMAT` and `SPI_SHADER_Z_FORMAT` that have two channels to a word.
const COMPRESSED_FORMATS: std::ops::RangeInclusive<u32> = 4..=8;

#[derive(Clone, Copy)]
pub enum ExportRules {
    None,
    Vertex {
        positions: u32,
        parameters: u32,
        /// Its stores may be those of stream-out, which no pixel of the same draw may read.
        captures: bool,
    },
    /// The formats have four bits for each target.
    Pixel {
        color_formats: u32,
        depth_format: u32,
        kills: bool,
    },
}

/// An export that was executed.
pub struct Exported {
    pub export: Export,
    pub lanes: u64,
    values: [[u32; 64]; 4],
}

impl Exported {
    /// The register behind each channel, where the lane and the channel were on.
    pub fn channels(&self, lane: usize) -> [Option<u32>; 4] {
        let is_on = |channel: usize| self.lanes >> lane & 1 != 0 && !self.export.channels[channel].is_off();
        [0, 1, 2, 3].map(|channel| is_on(channel).then(|| self.values[channel][lane]))
    }
}

impl Group<'_> {
    pub(super) fn export(&self, wave: &mut Wave, export: &Export) -> Result<()> {
        self.setup.exports.check(wave, export)?;
        let hangs =
            export.target == ExportTarget::Position(0) && wave.exec() == 0 && !export.done && !export.valid_mask;
        ensure!(!hangs || self.program.chip != Chip::Gfx1010, "hazard: position 0 with EXEC = 0 needs `done` or `vm`");
        let value = |channel, lane| wave.read_vector(channel, lane) as u32;
        let mut values = [[0; 64]; 4];
        for lane in super::lanes(wave.exec()) {
            (0..4).for_each(|channel| values[channel][lane] = value(export.channels[channel], lane));
        }
        wave.exported.push(Exported { export: *export, lanes: wave.exec(), values });
        Ok(())
    }
}

impl ExportRules {
    fn check(self, wave: &Wave, export: &Export) -> Result<()> {
        let target = export.target;
        let after_done = wave.exported.iter().any(|earlier| earlier.export.done);
        ensure!(!after_done || matches!(target, ExportTarget::Parameter(_)), "an export follows the one marked `done`");
        let format = match (self, target) {
            (ExportRules::Vertex { parameters, .. }, ExportTarget::Parameter(index)) => {
                ensure!(index < parameters, "SPI_VS_OUT_CONFIG declares {parameters} parameters");
                ensure!(!export.done, "a parameter export must not be marked `done`");
                None
            }
            (ExportRules::Vertex { positions, parameters, captures }, ExportTarget::Position(index)) => {
                ensure!(index < positions, "SPI_SHADER_POS_FORMAT declares {positions} positions");
                ensure!(
                    wave.exported.iter().all(|earlier| earlier.export.target != target),
                    "{target} is exported twice"
                );
                let races = export.done && parameters == 0 && !captures && wave.waits.has_stores_in_flight();
                ensure!(!races, "missing wait on vscnt: with NO_PC_EXPORT, pixels can start before the stores land");
                None
            }
            (ExportRules::Pixel { color_formats, .. }, ExportTarget::Color(index)) => {
                Some(field(color_formats, 4 * index, 4))
            }
            (ExportRules::Pixel { depth_format, .. }, ExportTarget::Depth) => Some(depth_format),
            (ExportRules::Pixel { .. }, ExportTarget::Null) => None,
            _ => bail!("this stage cannot export to {target}"),
        };
        let is_empty = export.channels.iter().all(|channel| channel.is_off());
        let compressed = format.is_some_and(|format| COMPRESSED_FORMATS.contains(&format));
        ensure!(is_empty || format != Some(0), "the launch state gives {target} no format");
        ensure!(is_empty || export.compressed == compressed, "`compr` does not suit the format of {target}");
        Ok(())
    }

    /// Checks, at the end of a wave, that nobody is left waiting for an export.
    pub(super) fn check_complete(self, exported: &[Exported]) -> Result<()> {
        let any = |test: &dyn Fn(&Export) -> bool| exported.iter().any(|each| test(&each.export));
        match self {
            ExportRules::None => {}
            ExportRules::Vertex { positions, .. } => {
                for target in (0..positions).map(ExportTarget::Position) {
                    ensure!(any(&|export| export.target == target), "{target} is declared but was not exported");
                }
                ensure!(any(&|export| export.done), "no position export was marked `done`");
            }
            ExportRules::Pixel { color_formats: 0, depth_format: 0, kills: false } if exported.is_empty() => {}
            ExportRules::Pixel { .. } => {
                ensure!(any(&|export| export.done && export.valid_mask), "the last export must have `done` and `vm`");
            }
        }
        Ok(())
    }
}
