//! Launches the PS stage on quads of pixels, and reads its exports as the depth and colour units do.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use super::{ExportRules, Gpu, field, flag, load_vgprs};
use crate::sim::case::{Barycentrics, Plane};
use crate::sim::gfx10::execute::exports::Exported;
use crate::sim::gfx10::execute::{Attributes, lanes};
use crate::sim::gfx10::isa::ExportTarget;
use crate::sim::gfx10::isa::format::Number;
use crate::sim::gfx10::isa::scalar_ops::whole_quads;
use crate::sim::gfx10::registers::*;
use crate::sim::gfx10::{Chip, Program};
use crate::sim::machine::{Pixel, Vertex};
use crate::sim::raster;

// Fields of SPI_PS_INPUT_CNTL_n.
const USE_DEFAULT: u32 = 5;
const DEFAULT_VAL: u32 = 8;
const FLAT_SHADE: u32 = 10;
const PT_SPRITE_TEX: u32 = 17;
// Fields of DB_SHADER_CONTROL.
const Z_EXPORT_ENABLE: u32 = 0;
const STENCIL_EXPORT_ENABLE: u32 = 1;
const KILL_ENABLE: u32 = 6;
const MASK_EXPORT_ENABLE: u32 = 8;
const DUAL_QUAD_DISABLE: u32 = 15;
// Fields of SPI_BARYC_CNTL.
const POS_FLOAT_LOCATION: u32 = 16;
const FRONT_FACE_ALL_BITS: u32 = 24;
/// Where the wave's attributes are in LDS. Only its way into M0 matters here.
const PRIMITIVE_MASK: u32 = 0x1a00;
/// In the primitive mask: every quad of the wave is fully covered.
const ALL_COVERED: u32 = 1 << 31;
/// The bits of SPI_PS_INPUT_ENA for the perspective and the linear centroid. Each follows its centre's.
const CENTROIDS: [u32; 2] = [2, 6];

/// A quad from the rasteriser, with what its primitive brings.
#[derive(Clone, Debug, Default)]
pub struct Quad {
    pub raster: raster::Quad,
    pub layer: u32,
    /// The vertex stage's parameters: each channel at the three vertices, the provoking one first.
    pub parameters: BTreeMap<u32, [[u32; 3]; 4]>,
}

impl Gpu {
    /// Runs a pixel shader on one wave of quads, and returns four pixels for each.
    pub fn run_quads(&mut self, program: &Program, quads: &[Quad]) -> Result<Vec<Pixel>> {
        let back_end = BackEnd::new(&self.registers)?;
        let BackEnd { color_formats, depth_format, control, .. } = back_end;
        let kills = flag(control, KILL_ENABLE);
        let uses_rb_plus = !flag(control, DUAL_QUAD_DISABLE);
        ensure!(!uses_rb_plus || program.chip != Chip::Gfx1010, "gfx1010 needs DB_SHADER_CONTROL.DUAL_QUAD_DISABLE");
        let stage = self.stage(program, PS, ExportRules::Pixel { color_formats, depth_format, kills })?;
        ensure!((1..=stage.lanes() / 4).contains(&quads.len()), "{} quads do not make one wave", quads.len());

        let (enabled, placed) = (self.registers.require(SPI_PS_INPUT_ENA)?, self.registers.require(SPI_PS_INPUT_ADDR)?);
        ensure!(enabled & !placed == 0, "SPI_PS_INPUT_ENA has inputs that SPI_PS_INPUT_ADDR gives no place");
        ensure!(field(enabled, 0, 7) != 0, "SPI_PS_INPUT_ENA needs at least one kind of barycentrics");
        ensure!(!flag(enabled, 11) || field(enabled, 0, 4) != 0, "POS_W_FLOAT_ENA needs perspective barycentrics");
        let options = self.registers.get(SPI_BARYC_CNTL).unwrap_or(0);

        let covered = quads.iter().rev().fold(0, |mask, quad| mask << 4 | u64::from(quad.raster.coverage & 15));
        let all_covered = quads.iter().all(|quad| quad.raster.is_fully_covered || quad.raster.coverage == 0);
        let primitive_mask = PRIMITIVE_MASK | if all_covered { ALL_COVERED } else { 0 };
        // The centroid is then the centre, and the hardware does not compute the same weights twice.
        let is_skipped = |input| all_covered && CENTROIDS.contains(&input) && flag(enabled, input - 1);
        let mut waves = [stage.wave(0, covered, &[Some(primitive_mask)])];
        for lane in lanes(whole_quads(covered)) {
            let inputs = (0..16).filter(|&input| flag(placed, input)).flat_map(|input| {
                let words = quads[lane / 4].input(input, lane as u32 % 4, options);
                let is_loaded = flag(enabled, input) && !is_skipped(input);
                words.into_iter().map(move |word| is_loaded.then_some(word))
            });
            load_vgprs(&mut waves[0], lane, &inputs.collect::<Vec<_>>())?;
        }
        let attributes = quads.iter().map(|quad| self.attributes(quad)).collect::<Result<_>>()?;
        let mut group = self.group(&stage);
        group.primitives = Some((primitive_mask, attributes));
        group.run(&mut waves)?;

        // Without export memory the hardware skips every export, and so learns of no discard.
        let exported = if color_formats == 0 && depth_format == 0 { &[] } else { &waves[0].exported[..] };
        let alive = exported.iter().rfind(|each| each.export.valid_mask).map_or(covered, |last| last.lanes & covered);
        ensure!(kills || alive == covered, "pixels were discarded without DB_SHADER_CONTROL.KILL_ENABLE");
        Ok((0..4 * quads.len()).map(|lane| back_end.pixel(exported, lane, alive >> lane & 1 != 0)).collect())
    }

    fn attributes(&self, quad: &Quad) -> Result<Attributes> {
        let count = field(self.registers.require(SPI_PS_IN_CONTROL)?, 0, 6);
        ensure!(count <= 32, "a pixel shader cannot have {count} attributes");
        let attribute = |index| {
            let control = self.registers.require(SPI_PS_INPUT_CNTL_0 + 4 * index)?;
            let constant = |words: [u32; 4]| words.map(|word| [0, 0, word]);
            let one_if = |bit| f32::from(u8::from(flag(control, bit))).to_bits();
            let vertices = quad.parameters.get(&field(control, 0, 5)).copied().unwrap_or([[self.poison; 3]; 4]);
            // Equal bits give a difference of zero even for an infinity, as a constant input must stay constant.
            let difference =
                |to, from| if to == from { 0 } else { (f32::from_bits(to) - f32::from_bits(from)).to_bits() };
            Ok(match (flag(control, USE_DEFAULT), flag(control, FLAT_SHADE)) {
                _ if flag(control, PT_SPRITE_TEX) => {
                    constant([quad.raster.point_coord[0], quad.raster.point_coord[1], 0, 1f32.to_bits()])
                }
                // Together, the two bits pass all three vertices through.
                (true, true) => vertices.map(|[p0, p1, p2]| [p1, p2, p0]),
                (true, false) => constant([1, 1, 1, 0].map(|bit| one_if(DEFAULT_VAL + bit))),
                (false, true) => constant(vertices.map(|[p0, ..]| p0)),
                (false, false) => vertices.map(|[p0, p1, p2]| [difference(p1, p0), difference(p2, p0), p0]),
            })
        };
        (0..count).map(attribute).collect()
    }
}

impl Quad {
    /// A quad of the primitive with these corners. What they did not export is `poison`.
    pub fn between(raster: raster::Quad, corners: [&Vertex; 3], poison: u32) -> Self {
        let word = |place: u32| corners.map(|corner| corner.varyings.get(&place).copied().unwrap_or(poison));
        let exported = corners[0].varyings.keys().map(|place| place / 4);
        let parameters = exported.map(|index| (index, [0, 1, 2, 3].map(|channel| word(4 * index + channel)))).collect();
        Self { raster, layer: corners[0].layer.unwrap_or(0), parameters }
    }

    /// The VGPRs that bit `input` of SPI_PS_INPUT_ENA loads. `options` is SPI_BARYC_CNTL.
    fn input(&self, input: u32, pixel: u32, options: u32) -> Vec<u32> {
        let step = self.raster.offset(pixel);
        let Barycentrics { perspective, linear, centroid, sample } = self.raster.barycentrics;
        let weights = |plane: Plane, [x, y]: [f32; 2]| plane.at([step[0] + x, step[1] + y]);
        let places = [sample, [0.0; 2], centroid];
        let [x, y, depth, inverse_w] = self.raster.frag_coord;
        let within = match field(options, POS_FLOAT_LOCATION, 2) {
            0 => [0.0; 2],
            1 => centroid,
            _ => sample,
        };
        let floats = |values: &[f32]| values.iter().map(|value| value.to_bits()).collect();
        match input as usize {
            place @ 0..=2 => floats(&weights(perspective, places[place])),
            3 => {
                let [i, j] = weights(perspective, [0.0; 2]);
                floats(&[i * inverse_w, j * inverse_w, inverse_w])
            }
            place @ 4..=6 => floats(&weights(linear, places[place - 4])),
            7 => vec![0],
            8 => floats(&[x + step[0] + within[0]]),
            9 => floats(&[y + step[1] + within[1]]),
            10 => floats(&[depth]),
            11 => floats(&[inverse_w.recip()]),
            12 if flag(options, FRONT_FACE_ALL_BITS) => vec![self.raster.front_facing.into()],
            12 => floats(&[if self.raster.front_facing { 1.0 } else { -1.0 }]),
            13 => vec![self.raster.sample << 8 | self.layer << 16],
            14 => vec![if flag(self.raster.coverage, pixel) { self.raster.sample_mask } else { 0 }],
            _ => vec![u32::from((x + step[0]) as u16) | u32::from((y + step[1]) as u16) << 16],
        }
    }
}

/// The registers that say what to do with the exports.
struct BackEnd {
    color_formats: u32,
    depth_format: u32,
    control: u32,
    /// For each export, its colour target and the channels to write. Exports skip the targets that are absent.
    targets: Vec<(u32, u32)>,
}

impl BackEnd {
    fn new(registers: &RegisterFile) -> Result<Self> {
        let (color_formats, masks) = (registers.require(SPI_SHADER_COL_FORMAT)?, registers.require(CB_SHADER_MASK)?);
        let targets: Vec<_> = (0..8).map(|at| (at, field(masks, 4 * at, 4))).filter(|&(_, mask)| mask != 0).collect();
        let matched = (0..8).all(|index| (field(color_formats, 4 * index, 4) != 0) == (index < targets.len() as u32));
        // A first format without a target only provides export memory.
        let matched = matched || (color_formats < 16 && masks == 0);
        ensure!(matched, "SPI_SHADER_COL_FORMAT {color_formats:#x} is not packed to match CB_SHADER_MASK {masks:#x}");
        let (depth_format, control) = (registers.require(SPI_SHADER_Z_FORMAT)?, registers.require(DB_SHADER_CONTROL)?);
        Ok(BackEnd { color_formats, depth_format, control, targets })
    }

    fn pixel(&self, exported: &[Exported], lane: usize, alive: bool) -> Pixel {
        let mut pixel = Pixel { alive, ..Pixel::default() };
        for each in exported.iter().filter(|each| each.channels(lane) != [None; 4]) {
            match each.export.target {
                ExportTarget::Color(index) => {
                    let Some(&(target, mask)) = self.targets.get(index as usize) else { continue };
                    let color = widen(each.channels(lane), field(self.color_formats, 4 * index, 4));
                    pixel.colors.insert(target, [0, 1, 2, 3].map(|at| color[at].filter(|_| flag(mask, at as u32))));
                }
                ExportTarget::Depth => {
                    let [depth, stencil, mask, _] = widen(each.channels(lane), self.depth_format);
                    pixel.depth = depth.filter(|_| flag(self.control, Z_EXPORT_ENABLE));
                    pixel.stencil = stencil.filter(|_| flag(self.control, STENCIL_EXPORT_ENABLE));
                    pixel.sample_mask = mask.filter(|_| flag(self.control, MASK_EXPORT_ENABLE));
                }
                _ => {}
            }
        }
        pixel
    }
}

/// The four channels that an export format makes of the exported registers.
fn widen(channels: [Option<u32>; 4], format: u32) -> [Option<u32>; 4] {
    let [first, second, ..] = channels;
    match format {
        1 => [first, None, None, None],
        2 => [first, second, None, None],
        3 => [first, None, None, second],
        4..=8 => {
            let number = [Number::Float, Number::Unorm, Number::Snorm, Number::Uint, Number::Sint][format as usize - 4];
            [0, 1, 2, 3].map(|at| channels[at].map(|word| number.widen(word >> (16 * (at % 2)), 16)))
        }
        _ => channels,
    }
}
