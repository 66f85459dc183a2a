//! A fragment shader's preloads, varyings and prefetches, and where its outputs are.

use anyhow::{Result, ensure};

use super::fields::{self, FLAT, FragmentFields, Port, bit, bits};
use super::{State, components};
use crate::sim::ir3::isa::Reg;
use crate::sim::ir3::{Fragment, Prefetch, Table, Thread, Weights};
use crate::sim::machine::Pixel;

pub struct Outputs {
    /// Each colour target, its first register, and the components that are taken.
    colors: Vec<(u32, Reg, u32)>,
    depth: Option<Reg>,
    stencil: Option<Reg>,
    sample_mask: Option<Reg>,
    pub is_dual: bool,
}

impl Outputs {
    pub fn read(&self, thread: &mut Thread) -> Result<Pixel> {
        let mut pixel = Pixel { alive: !thread.is_killed(), ..Pixel::default() };
        let mut word = |register: Reg| {
            let bits = thread.output(register)?;
            anyhow::Ok(if register.half { half::f16::from_bits(bits as u16).to_f32().to_bits() } else { bits })
        };
        for &(target, first, mask) in &self.colors {
            for component in components(mask) {
                pixel.colors.entry(target).or_default()[component as usize] = Some(word(first.plus(component))?);
            }
        }
        let [depth, stencil, sample_mask] =
            [self.depth, self.stencil, self.sample_mask].map(|it| it.map(&mut word).transpose());
        Ok(Pixel { depth: depth?, stencil: stencil?, sample_mask: sample_mask?, ..pixel })
    }
}

impl State<'_> {
    /// `components` has four bits for each colour target.
    pub fn fragment_outputs(&self, fields: &FragmentFields, components: u32) -> Result<Outputs> {
        let (generation, dual) = (self.chip.generation(), |offset| bit("DUAL_COLOR_IN_ENABLE", offset, 0));
        let is_dual = match generation {
            3 => self.get(dual(0x20c1))?,
            6 => self.registers.agreed(&[dual(0xa98c), dual(0x880b)])?,
            _ => 0,
        } == 1;
        let count = match generation {
            // It has one less in its field, and does not count a second source.
            3 => self.get(fields.color_count)? + 1 + u32::from(is_dual),
            6 => self.registers.agreed(&[fields.color_count, bits("RB_FS_OUTPUT_CNTL1.MRT", 0x880c, 0, 3)])?,
            _ => self.get(fields.color_count)?,
        };
        let mut colors = Vec::new();
        for (target, mask) in (0..8).map(|target| (target, components >> (4 * target) & 0xf)).filter(|it| it.1 != 0) {
            ensure!(target < count, "colour target {target} lies beyond the {count} declared");
            let (first, half) =
                (self.register(fields.color_register.at(target)?)?, self.get(fields.color_half.at(target)?)? == 1);
            ensure!(first.is_some(), "no register is named for colour target {target}");
            colors.extend(first.map(|first| (target, Reg { half, ..first }, mask)));
        }
        let (stencil, sample_mask) = (self.port(fields.stencil.as_ref())?, self.port(fields.sample_mask_out.as_ref())?);
        Ok(Outputs { colors, depth: self.port(Some(&fields.depth))?, stencil, sample_mask, is_dual })
    }

    /// The register of a port that is in use.
    fn port(&self, port: Option<&Port>) -> Result<Option<Reg>> {
        let Some(Port { register: field, enables }) = port else { return Ok(None) };
        let register = self.register(*field)?;
        for &enable in enables {
            let is_set = self.get(enable)? != 0;
            let place = format_args!("{:x}[{}]", enable.offset, enable.low);
            ensure!(is_set || register.is_none(), "{} names a register, and {} {place} is 0", field.name, enable.name);
        }
        Ok(register)
    }

    /// The registers of the position's two halves. Both are named if either is, and `COORD_MASK` says which arrive.
    fn position(&self, fields: &FragmentFields) -> Result<[Option<Reg>; 2]> {
        let halves = [&fields.coord_xy, &fields.coord_zw];
        let [xy, zw] = halves.map(|half| self.register(half.register));
        ensure!(xy?.is_some() == zw?.is_some(), "only half of the position has registers");
        let [xy, zw] =
            halves.map(|half| if self.get(half.enables[0])? == 0 { Ok(None) } else { self.port(Some(half)) });
        Ok([xy?, zw?])
    }

    /// All but the varyings.
    pub fn fragment(&self, fields: &FragmentFields) -> Result<Fragment> {
        let as_half = |register: Option<Reg>| register.map(|register| Reg::half(register.number));
        let mut weights = Vec::new();
        for (kind, port) in &fields.weights {
            weights.extend(self.port(Some(port))?.map(|register| (*kind, register)));
        }
        let has_pixel_weights = weights.iter().any(|(kind, _)| *kind == Weights::PerspectivePixel);
        let [coord_xy, coord_zw] = self.position(fields)?;
        Ok(Fragment {
            weights,
            center_rhw: self.port(fields.center_rhw.as_ref())?,
            coord_xy,
            coord_zw,
            face: as_half(self.port(Some(&fields.face))?),
            sample_id: as_half(self.port(fields.sample_id.as_ref())?),
            sample_mask: self.port(fields.sample_mask.as_ref())?,
            varyings: Vec::new(),
            prefetches: if self.chip.generation() == 6 { self.prefetches(has_pixel_weights)? } else { Vec::new() },
            whole_quads: self.all_set(&fields.whole_quads)?,
        })
    }

    /// The mode of each location, or `None` if it is disabled.
    pub fn varying_modes(&self, fields: &FragmentFields) -> Result<Vec<Option<u32>>> {
        let count = self.get(fields.varying_count)?;
        ensure!(self.all_set(&fields.varying_enables)? || count == 0, "there are varyings, and they are not enabled");
        let mode = |location| {
            let mode = self.get(fields.varying_mode.at(location)?)?;
            if let Some(copy) = fields.varying_flat {
                let agrees = self.get(copy.at(location)?)? == u32::from(mode == FLAT);
                ensure!(agrees, "the two fields of location {location} disagree on whether it is flat");
            }
            let disabled = fields.varying_disabled.map_or(Ok(0), |disabled| self.get(disabled.at(location)?))?;
            Ok((disabled == 0).then_some(mode))
        };
        (0..count).map(mode).collect()
    }

    fn prefetches(&self, has_pixel_weights: bool) -> Result<Vec<Prefetch>> {
        let disables_weights = self.get(fields::PREFETCH_NO_WEIGHTS)? == 1;
        ensure!(disables_weights != has_pixel_weights, "{} is wrong", fields::PREFETCH_NO_WEIGHTS.name);
        let prefetch = |index| {
            let [location, sampler, texture, number, write_mask, half, command] =
                fields::PREFETCH_COMMAND.map(|part| self.get(part.at(index)?));
            let (command, texture, sampler) = (command?, texture?, sampler?);
            ensure!(
                command & !fields::PREFETCH_BINDLESS == fields::PREFETCH_SAMPLE,
                "prefetch {index} is not a plain sample"
            );
            let (texture, sampler) = if command & fields::PREFETCH_BINDLESS == 0 {
                ((Table::Texture, texture), (Table::Sampler, sampler))
            } else {
                let indices = self.get(fields::PREFETCH_INDICES.at(index)?)?;
                ((Table::Set(texture), indices >> 16), (Table::Set(sampler), indices & 0xffff))
            };
            Ok(Prefetch {
                location: location?,
                texture,
                sampler,
                destination: Reg { number: number? as u16, half: half? == 1 },
                write_mask: write_mask?,
            })
        };
        (0..self.get(fields::PREFETCH_COUNT)?).map(prefetch).collect()
    }
}
