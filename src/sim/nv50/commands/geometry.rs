//! The geometry stage: assembles the vertex stage's primitives, and puts what the program emits in their place.

use anyhow::{Result, bail};

use super::super::methods::graphics::*;
use super::super::{Primitive, ProgramKind};
use super::Engine;
use super::draw::{Shaded, WARP_LANES};
use crate::api::topology;
use crate::sim::{machine, raster};

impl Engine<'_> {
    pub(super) fn has_geometry(&self) -> Result<bool> {
        Ok(self.graphics.required(GP_ENABLE)? != 0)
    }

    pub(super) fn shade_primitives(&mut self, given: &Shaded, instance: u32) -> Result<Shaded> {
        let topology = match self.graphics.required(GP_OUTPUT_PRIMITIVE_TYPE)? {
            1 => topology::POINT_LIST,
            2 => topology::LINE_STRIP,
            3 => topology::TRIANGLE_STRIP,
            other => bail!("GP_OUTPUT_PRIMITIVE_TYPE cannot be {other}"),
        };
        let primitive = |(number, vertices): (u32, Vec<usize>)| Primitive {
            vertices: vertices.into_iter().map(|vertex| given.entries[vertex].clone()).collect(),
            id: self.machine.tessellator.first_patch.wrapping_add(number),
        };
        let assembled = raster::primitives(given.topology, given.entries.len(), &given.restarts)?;
        let primitives: Vec<_> = (0..).zip(assembled).map(primitive).collect();

        let code = self.code(ProgramKind::Geometry)?;
        let (mut gpu, mut shaded) = (self.load(&code)?, Shaded { topology, ..Shaded::default() });
        for warp in primitives.chunks(WARP_LANES) {
            for (primitive, vertices) in warp.iter().zip(gpu.shade_primitives(warp)?) {
                for emitted in vertices {
                    let (starts_strip, entries) =
                        (emitted.starts_strip, gpu.map_results(ProgramKind::Geometry, &emitted.results)?);
                    let vertex = self.leaving_vertex(&emitted.results, &entries)?;
                    self.trace.emitted.push(machine::Emitted {
                        instance,
                        primitive_id: primitive.id,
                        starts_strip,
                        vertex,
                    });
                    shaded.restarts.extend(starts_strip.then_some(shaded.entries.len()));
                    shaded.entries.push(entries);
                    shaded.results.push(emitted.results);
                }
            }
        }
        Ok(shaded)
    }
}
