//! Sets up a fragment shader's preloads, varyings and prefetches, and collects its outputs.

use anyhow::{Context, Result, bail, ensure};

use super::Driver;
use super::fields::{self, FragmentFields, Port};
use super::vertex::components;
use crate::api::{shader_flag, slot};
use crate::sim::case::Outcome;
use crate::sim::ir3::isa::Reg;
use crate::sim::ir3::{Fragment, Prefetch, Resources, Shader, Table, Varying, Weights};

const SMOOTH: u32 = 0;
const FLAT: u32 = 1;
/// What linking sets for a location that nothing writes.
const ZERO: u32 = 2;

impl Driver<'_> {
    pub(super) fn run_fragment(&self, shader: &Shader, resources: &mut Resources, outcome: &mut Outcome) -> Result<()> {
        let fields = fields::fragment(self.chip.generation());
        let mut thread = shader.run_fragment(&self.fragment(&fields)?, self.run, resources)?;
        outcome.discarded = thread.is_killed();
        let may_discard = self.compiled.summary.flags & shader_flag::DISCARDS != 0;
        ensure!(may_discard || !outcome.discarded, "the fragment is killed, and the summary does not say DISCARDS");
        for output in self.compiled.outputs.iter() {
            let first = self.output_register(&fields, output.slot.into())?;
            let first = first.with_context(|| format!("no register is named for slot {}", output.slot))?;
            for component in components(output.components) {
                let bits = thread.output(first.plus(component))?;
                let word = if first.half { half::f16::from_bits(bits as u16).to_f32().to_bits() } else { bits };
                outcome.set_varying(output, component as usize, word);
            }
        }
        Ok(())
    }

    fn output_register(&self, fields: &FragmentFields, number: u32) -> Result<Option<Reg>> {
        match number {
            slot::DEPTH => self.port(Some(&fields.depth)),
            slot::STENCIL => self.port(fields.stencil.as_ref()),
            slot::SAMPLE_MASK => self.port(fields.sample_mask_out.as_ref()),
            slot::COLOR_TARGET..slot::DEPTH => {
                let target = number - slot::COLOR_TARGET;
                // An a3xx has one less in its field, and does not count a second source.
                let sources = if self.compiled.summary.flags & shader_flag::DUAL_SOURCE == 0 { 1 } else { 2 };
                let count = self.get(fields.color_count)? + if self.chip.generation() == 3 { sources } else { 0 };
                ensure!(target < count, "colour target {target} lies beyond the {count} declared");
                let half = self.get(fields.color_half.at(target)?)? == 1;
                Ok(self.register(fields.color_register.at(target)?)?.map(|register| Reg { half, ..register }))
            }
            _ => bail!("slot {number} is no output of a fragment shader"),
        }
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

    fn fragment(&self, fields: &FragmentFields) -> Result<Fragment> {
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
            varyings: self.varyings(fields)?,
            prefetches: if self.chip.generation() == 6 { self.prefetches(has_pixel_weights)? } else { Vec::new() },
            whole_quads: self.all_set(&fields.whole_quads)?,
        })
    }

    fn varyings(&self, fields: &FragmentFields) -> Result<Vec<Varying>> {
        let count = self.get(fields.varying_count)?;
        ensure!(self.all_set(&fields.varying_enables)? || count == 0, "there are varyings, and they are not enabled");
        let mut varyings = Vec::new();
        for location in 0..count {
            let mode = self.get(fields.varying_mode.at(location)?)?;
            let flat = u32::from(mode == FLAT);
            let copy = fields.varying_flat.map_or(Ok(flat), |copy| self.get(copy.at(location)?))?;
            let is_known = matches!(mode, SMOOTH | FLAT | ZERO) && copy == flat;
            ensure!(is_known, "location {location} is neither smooth nor flat");
            varyings.push(Varying { vertices: [self.poison; 3], flat: mode == FLAT });
        }
        for input in self.compiled.inputs.iter() {
            for component in components(input.components) {
                let location = input.place + component;
                let disabled = fields.varying_disabled.map_or(Ok(0), |disabled| self.get(disabled.at(location)?))?;
                let varying = varyings.get_mut(location as usize).filter(|_| disabled == 0);
                let varying =
                    varying.with_context(|| format!("location {location} of slot {} is not in use", input.slot))?;
                ensure!(varying.flat == input.flat, "location {location} has another mode than slot {}", input.slot);
                let is_zero = self.get(fields.varying_mode.at(location)?)? == ZERO;
                let given = self.run.varying_at_vertices(input, component as usize).filter(|_| !is_zero);
                varying.vertices = given.unwrap_or([0; 3]);
            }
        }
        Ok(varyings)
    }

    fn prefetches(&self, has_pixel_weights: bool) -> Result<Vec<Prefetch>> {
        let disables_weights = self.get(fields::PREFETCH_NO_WEIGHTS)? == 1;
        ensure!(disables_weights != has_pixel_weights, "{} is wrong", fields::PREFETCH_NO_WEIGHTS.name);
        let prefetch = |index| {
            let [location, sampler, texture, number, write_mask, half, command] =
                fields::PREFETCH_COMMAND.map(|part| self.get(part.at(index)?));
            ensure!(command? == fields::PREFETCH_SAMPLE, "prefetch {index} is not a plain sample");
            Ok(Prefetch {
                location: location?,
                texture: (Table::Texture, texture?),
                sampler: (Table::Sampler, sampler?),
                destination: Reg { number: number? as u16, half: half? == 1 },
                write_mask: write_mask?,
            })
        };
        (0..self.get(fields::PREFETCH_COUNT)?).map(prefetch).collect()
    }
}
