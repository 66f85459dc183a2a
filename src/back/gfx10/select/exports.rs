//! The end of a graphics shader: its outputs leave by export instructions.
//!
//! An export reads its registers late, and overwriting one would need a wait. So all the sources are made ready before
//! the first export.

use super::super::vertex_exports::{self, MISC_SLOTS, VertexExport};
use super::*;
use crate::api::{Stage, slot};
use crate::back::resources::varying;
use crate::ir::IoAddress;

type Sources = Fixed<Operand, 4>;

#[derive(Clone, Copy, Default)]
struct Export {
    target: u32,
    sources: Sources,
    modifiers: Modifiers,
}

struct Exports<'a> {
    list: Vec<'a, Export>,
    /// The program's `Output` instructions.
    outputs: Vec<'a, (IoAddress, Value)>,
    zero: Operand,
}

impl Selector<'_, '_> {
    #[inline(never)]
    pub(super) fn export(&mut self) -> Result {
        let (cx, program) = (self.shader.cx, &self.shader.program);
        let mut exports = Exports { list: Vec::new(cx), outputs: Vec::new(cx), zero: self.valu(V_MOV, &[ZERO]) };
        for (_, output) in program.insts.entries().filter(|(_, ir)| ir.op == Op::Output) {
            exports.outputs.push((output.io(), output.exported()));
        }
        match self.shader.interface.stage {
            Stage::Fragment => self.list_fragment_exports(&mut exports)?,
            Stage::Vertex | Stage::TessEvaluation => self.list_vertex_exports(&mut exports)?,
            _ => {}
        }
        for export in exports.list.iter() {
            let mut enabled = (0..4).fold(0, |mask, index| mask | u32::from(!export.sources[index].is_none()) << index);
            if export.modifiers.contains(Modifiers::COMPRESSED) {
                enabled = (enabled & 1) * 0b0011 + (enabled >> 1 & 1) * 0b1100;
            }
            let instruction = inst(EXPORT, Traits::FENCE).imm(enabled | export.target << 4).modified(export.modifiers);
            self.function.push(instruction, &[], &export.sources.0);
        }
        cx.check()
    }

    /// The components of `slot` in VGPRs, with `absent` for those that are not written.
    fn sources(&mut self, exports: &Exports, slot: u32, absent: Operand) -> Sources {
        let mut sources = Fixed([absent; 4]);
        for &(address, value) in exports.outputs.iter().filter(|(address, _)| address.slot == slot) {
            sources[address.component] =
                if self.shader.program.constant(value) == Some(0) { exports.zero } else { self.vgpr(value) };
        }
        sources
    }

    fn list_output(&mut self, slot: u32, target: u32) -> Result {
        let output = varying(slot, self.survey.outputs[slot].into(), self.shader.interface.output_names[slot], target);
        self.result.outputs.push(self.shader.cx, "too many outputs", output)
    }

    fn writes(&self, slot: u32) -> bool {
        self.survey.outputs[slot] != 0
    }

    fn list_vertex_exports(&mut self, exports: &mut Exports) -> Result {
        let planned = vertex_exports::list(self.shader, self.chip, self.state, &self.survey.outputs, self.result)?;
        for &VertexExport { slot, target, modifiers } in planned.iter() {
            let sources = if slot == MISC_SLOTS[0] { self.misc_sources(exports) } else { self.whole(exports, slot) };
            exports.list.push(Export { target, sources, modifiers });
        }
        Ok(())
    }

    /// All four components of `slot`, so that nothing stale in the parameter cache reaches the next stage.
    fn whole(&mut self, exports: &Exports, slot: u32) -> Sources {
        let mut sources = self.sources(exports, slot, exports.zero);
        if slot == slot::PRIMITIVE_ID {
            sources[0] = self.entry.find(Preload::PrimitiveId).unwrap_or(sources[0]);
        }
        sources
    }

    fn misc_sources(&mut self, exports: &Exports) -> Sources {
        let [size, mut layer, viewport] = MISC_SLOTS.map(|slot| self.sources(exports, slot, Operand::NONE)[0]);
        if !viewport.is_none() {
            let low = if layer.is_none() { ZERO } else { self.valu_on(V_AND, [Operand::constant(0xffff), layer]) };
            layer = self.valu(V_LSHL_OR, &[viewport, Operand::constant(16), low]);
        }
        Fixed([size, Operand::NONE, layer, Operand::NONE])
    }

    fn list_fragment_exports(&mut self, exports: &mut Exports) -> Result {
        let mut depth = Export { target: export::DEPTH, ..Export::default() };
        for (component, slot) in (0..).zip([slot::DEPTH, slot::STENCIL, slot::SAMPLE_MASK]) {
            if self.writes(slot) {
                depth.sources[component] = self.sources(exports, slot, exports.zero)[0];
                self.list_output(slot, export::DEPTH)?;
            }
        }
        if depth.sources != Sources::default() {
            exports.list.push(depth);
        }
        let mut target = export::FIRST_COLOR;
        for color in 0..slot::COLOR_TARGET_COUNT {
            if self.survey.color_targets >> color & 1 != 0 {
                let export = self.color_export(exports, color, target);
                exports.list.push(export);
                self.list_output(slot::COLOR_TARGET + color, target)?;
                target += 1;
            }
        }
        if exports.list.is_empty() && self.survey.discards {
            exports.list.push(Export { target: export::NULL, ..Export::default() });
        }
        if let Some(last) = exports.list.last_mut() {
            last.modifiers |= Modifiers::DONE | Modifiers::VALID_MASK;
            if self.survey.runs_helpers || self.survey.discards {
                self.function.push(inst(self.chip.on_mask(S_MOV), Traits::FENCE), &[EXEC], &[LIVE_LANES]);
            }
        }
        Ok(())
    }

    /// Exports all four components, so that nothing stale in the export buffer reaches the target.
    fn color_export(&mut self, exports: &Exports, color: u32, target: u32) -> Export {
        let sources = self.sources(exports, slot::COLOR_TARGET + color, exports.zero);
        if self.survey.half_color_targets >> color & 1 == 0 {
            return Export { target, sources, modifiers: Modifiers::empty() };
        }
        let Fixed([r, g, b, a]) = sources;
        let pairs = [self.valu(V_CVT_PKRTZ, &[r, g]), self.valu(V_CVT_PKRTZ, &[b, a]), Operand::NONE, Operand::NONE];
        Export { target, sources: Fixed(pairs), modifiers: Modifiers::COMPRESSED }
    }
}
