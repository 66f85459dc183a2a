//! Where a vertex shader's attributes and ids land, and where its links take its outputs.

use anyhow::{Context, Result, ensure};

use super::fields::VertexFields;
use super::{State, components};
use crate::sim::ir3::Thread;
use crate::sim::ir3::isa::Reg;

impl State<'_> {
    /// The registers of one vertex. `fetch` gives an attribute by its number, and each id comes with its base.
    pub fn vertex_inputs(
        &self,
        fields: &VertexFields,
        mut fetch: impl FnMut(u32) -> Result<[u32; 4]>,
        ids: [(u32, u32); 2],
    ) -> Result<Vec<(Reg, u32)>> {
        let mut inputs = Vec::new();
        for index in 0..self.get(fields.attribute_count)? {
            let Some(first) = self.register(fields.attribute_register.at(index)?)? else { continue };
            let words = fetch(index).with_context(|| format!("attribute {index}"))?;
            let mask = self.get(fields.attribute_mask.at(index)?)?;
            inputs.extend(components(mask).map(|component| (first.plus(component), words[component as usize])));
        }
        for (which, (field, (id, base))) in [fields.vertex_id, fields.instance_id].into_iter().zip(ids).enumerate() {
            let adds_base = self.get_optional(fields.adds_base.map(|both| both[which]))? == 1;
            let value = id.wrapping_add(if adds_base { base } else { 0 });
            inputs.extend(self.register(field)?.map(|register| (register, value)));
        }
        Ok(inputs)
    }

    /// The register that the links copy to each location.
    pub fn links(&self, fields: &VertexFields) -> Result<Vec<Option<Reg>>> {
        let mut sources = vec![None; 4 * fields.link_register.length as usize];
        for link in 0..self.get(fields.link_count)? {
            let Some(first) = self.register(fields.link_register.at(link)?)? else { continue };
            let location = self.get(fields.link_location.at(link)?)?.checked_sub(fields.location_bias);
            for component in components(self.get(fields.link_mask.at(link)?)?) {
                let place = location.and_then(|location| sources.get_mut((location + component) as usize));
                let place = place.with_context(|| format!("link {link} leads outside the varying storage"))?;
                ensure!(place.replace(first.plus(component)).is_none(), "link {link} overlaps another");
            }
        }
        Ok(sources)
    }
}

impl Thread {
    /// What `links` copy to each location.
    pub fn varying_storage(&mut self, links: &[Option<Reg>]) -> Result<Vec<Option<u32>>> {
        links.iter().map(|source| source.map(|register| self.output(register)).transpose()).collect()
    }
}
