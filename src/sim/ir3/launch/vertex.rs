//! Feeds a vertex shader its attributes, and follows the links to its outputs.

use anyhow::{Context, Result, bail, ensure};

use super::Driver;
use super::fields::{self, FixedOutput, VertexFields};
use crate::api::{SupplyKind, Varying, slot};
use crate::sim::case::Outcome;
use crate::sim::ir3::isa::Reg;
use crate::sim::ir3::{Resources, Shader, Thread};

/// The components in a mask.
pub fn components(mask: impl Into<u32>) -> impl Iterator<Item = u32> {
    let mask = mask.into();
    (0..4).filter(move |component| mask >> component & 1 == 1)
}

impl Driver<'_> {
    pub(super) fn run_vertex(&self, shader: &Shader, resources: &mut Resources, outcome: &mut Outcome) -> Result<()> {
        let (fields, summary) = (fields::vertex(self.chip.generation()), &self.compiled.summary);
        let mut thread = shader.run_vertex(&self.vertex_inputs(&fields)?, resources)?;
        let storage = self.varying_storage(&fields, &mut thread)?;
        for output in self.compiled.outputs.iter() {
            let fixed = match u32::from(output.slot) {
                slot::POSITION => fields.position,
                slot::POINT_SIZE => fields.point_size,
                _ => FixedOutput::Unmarked,
            };
            for component in components(output.components) {
                let word = match fixed {
                    FixedOutput::Register(field) => {
                        let first =
                            self.register(field)?.with_context(|| format!("{} names no register", field.name))?;
                        thread.output(first.plus(component))?
                    }
                    FixedOutput::Location(field) if self.get(field)? != output.place => {
                        bail!("{} is not the place of slot {}", field.name, output.slot)
                    }
                    _ => {
                        let word = storage.get((output.place + component) as usize).copied().flatten();
                        word.with_context(|| format!("no link writes component {component} of slot {}", output.slot))?
                    }
                };
                // The cull distances follow the clip distances.
                let distance = u32::from(output.slot)
                    .checked_sub(slot::CLIP_DISTANCE)
                    .filter(|&half| half < 2)
                    .map(|half| 4 * half + component);
                match distance
                    .and_then(|index| index.checked_sub(summary.clip_distances))
                    .filter(|_| summary.cull_distances != 0 && output.key().is_none())
                {
                    Some(index) => outcome.set_builtin("CullDistance", index as usize, word),
                    None => outcome.set_varying(output, component as usize, word),
                }
            }
        }
        Ok(())
    }

    fn vertex_inputs(&self, fields: &VertexFields) -> Result<Vec<(Reg, u32)>> {
        let mut inputs = Vec::new();
        for index in 0..self.get(fields.attribute_count)? {
            let Some(first) = self.register(fields.attribute_register.at(index)?)? else { continue };
            if self.fetches_code(index) {
                inputs.push((first, self.poison));
                continue;
            }
            let input = self.compiled.inputs.iter().find(|input| input.place == index);
            let input: &Varying = input.with_context(|| format!("no input has attribute {index} as its place"))?;
            for component in components(self.get(fields.attribute_mask.at(index)?)?) {
                let word =
                    self.run.varying_at_vertices(input, component as usize).map_or(self.poison, |words| words[0]);
                inputs.push((first.plus(component), word));
            }
        }
        let builtin = |name| self.run.builtin(name, 0).unwrap_or(0);
        let ids =
            [(fields.vertex_id, "VertexIndex", "BaseVertex"), (fields.instance_id, "InstanceIndex", "BaseInstance")];
        for (which, (field, id, base)) in ids.into_iter().enumerate() {
            let adds_base = self.get_optional(fields.adds_base.map(|both| both[which]))? == 1;
            let value = builtin(id).wrapping_sub(if adds_base { 0 } else { builtin(base) });
            inputs.extend(self.register(field)?.map(|register| (register, value)));
        }
        if let Some(field) = fields.view_id {
            inputs.extend(self.register(field)?.map(|register| (register, builtin("ViewIndex"))));
        }
        Ok(inputs)
    }

    /// Whether an attribute is only there for an early chip to have something to fetch.
    fn fetches_code(&self, index: u32) -> bool {
        let address = match self.chip.generation() {
            3 => 0x2247 + 2 * index,
            4 => 0x220b + 4 * index,
            _ => return false,
        };
        self.compiled.supplies.iter().any(|supply| (supply.kind, supply.offset) == (SupplyKind::CodeAddress, address))
    }

    /// What the links copy to each location.
    fn varying_storage(&self, fields: &VertexFields, thread: &mut Thread) -> Result<Vec<Option<u32>>> {
        let mut storage = vec![None; 4 * fields.link_register.length as usize];
        for link in 0..self.get(fields.link_count)? {
            let Some(first) = self.register(fields.link_register.at(link)?)? else { continue };
            let location = self.get(fields.link_location.at(link)?)?.checked_sub(fields.location_bias);
            for component in components(self.get(fields.link_mask.at(link)?)?) {
                let place = location.and_then(|location| storage.get_mut((location + component) as usize));
                let place = place.with_context(|| format!("link {link} leads outside the varying storage"))?;
                ensure!(place.replace(thread.output(first.plus(component))?).is_none(), "link {link} overlaps another");
            }
        }
        Ok(storage)
    }
}
