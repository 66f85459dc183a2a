//! What an a6xx is told of the stages before the rasteriser: the registers that each starts with, and the sizes of a chain.

use super::super::operand::NO_REGISTER;
use super::super::stages::{chain_of, header_words, output};
use super::super::survey::Preload;
use super::Launch;
use super::fields::stages::*;
use super::fields::{NO_LOCATION, Row};
use crate::api::Stage;
use crate::ir::Interface;

const NONE: u32 = NO_REGISTER as u32;
/// The header is in r0.x, and a control shader's patch in r0.y.
const HEADER: u32 = 0;
const PATCH: u32 = 1;
const WAVE_INPUT_UNIT: u32 = 256;

impl Launch<'_, '_> {
    /// Takes the registers of the first four [`Preload`]s. The last stage that is launched by itself says that those after
    /// it get nothing.
    #[inline(never)]
    pub(super) fn stage_inputs(&mut self, interface: &Interface, registers: &mut impl Iterator<Item = u32>) {
        let (survey, chain) = (&self.job.survey, chain_of(interface));
        let [_, own_id, patch, u] = [Preload::Header, Preload::PrimitiveId, Preload::Patch, Preload::TessCoord]
            .map(|wanted| survey.preloads().find(|&it| it == wanted).and_then(|_| registers.next()).unwrap_or(NONE));
        let id = header_words(interface).checked_sub(1).unwrap_or(own_id);
        let if_chained_to = |stage, register| if chain == Some(stage) { register } else { NONE };
        match self.stage {
            Stage::Vertex => {
                self.set(&VERTEX_PRIMITIVE_ID, id);
                self.set(&CONTROL_PATCH, if_chained_to(Stage::TessControl, PATCH));
                self.set(&CONTROL_HEADER, if_chained_to(Stage::TessControl, HEADER));
                if chain.is_some() {
                    self.set(&READS_PRIMITIVE_ID, 0);
                }
                if chain == Some(Stage::TessControl) {
                    return;
                }
                self.set_bytes(&EVALUATION_INPUTS, &[NONE; 5]);
            }
            Stage::TessEvaluation => {
                self.set_bytes(&EVALUATION_INPUTS, &[id, patch, u, if u == NONE { NONE } else { u + 1 }, NONE]);
                self.set(&READS_PRIMITIVE_ID, u32::from(id != NONE));
            }
            _ => return self.set(&READS_PRIMITIVE_ID, u32::from(survey.needs() & Preload::PrimitiveId.bit() != 0)),
        }
        self.set_bytes(&GEOMETRY_INPUTS, &[if_chained_to(Stage::Geometry, HEADER), NONE]);
    }

    fn set_bytes(&mut self, first: &Row, bytes: &[u32]) {
        (0..).zip(bytes).for_each(|(index, &byte)| self.set_nth(first, index, 8, byte));
    }

    /// For a control shader, or a geometry shader whose vertex has its flags in `flags_register`.
    #[inline(never)]
    pub(super) fn second_of_chain(&mut self, interface: &Interface, flags_register: Option<u32>) {
        let (summary, vertex_bytes) = (&self.result.summary, u32::from(interface.geometry.input_stride));
        let (patch_bytes, patches) = (summary.input_vertices * vertex_bytes, summary.patches_per_group);
        if self.stage == Stage::TessControl {
            self.set(&OUTPUT_VERTICES, interface.tessellation.output_vertices);
            self.set(&PATCH_INPUT_SIZE, patch_bytes / 16);
            self.set(&WAVE_INPUT_SIZE, (patches * patch_bytes).div_ceil(WAVE_INPUT_UNIT));
        } else {
            let geometry = &interface.geometry;
            self.set(&EMITTED_VERTICES, geometry.max_vertices.saturating_sub(1).into());
            self.set(&INVOCATIONS, geometry.invocations() - 1);
            let made = match geometry.output_corners {
                1 => output::POINTS,
                2 => output::LINES,
                _ => output::CLOCKWISE_TRIANGLES,
            };
            self.set(&GEOMETRY_OUTPUT, made);
            self.set(&PRIMITIVE_INPUT_SIZE, u32::from(geometry.input_vertices) * vertex_bytes / 16);
            // 64 stands for any more than that, and 63 for 64.
            self.set(&VERTEX_INPUT_SIZE, if vertex_bytes / 4 > 64 { 64 } else { (vertex_bytes / 4).min(63) });
            self.set(&LINE_LENGTH_LOCATION, NO_LOCATION);
            self.set(&FLAGS_REGISTER, flags_register.unwrap_or(NONE));
        }
    }
}
