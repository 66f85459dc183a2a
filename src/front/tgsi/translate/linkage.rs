//! Inputs and outputs: what precedes and follows the main program, and the varyings of a patch.

use super::{Channels, Translator};
use crate::api::{Stage, State, slot};
use crate::arena::{ErrorCode, Result, Subject};
use crate::front::outputs::{self, MAX_DISTANCES, Outputs};
use crate::front::tgsi::opcodes::Opcode;
use crate::front::tgsi::shader::{Declaration, DeclarationId, File, Operand, Semantic, Shader};
use crate::ir::{Builder, Inst, Interpolation, IoAddress, Op, Sampling, Value};

const NO_OFFSET: [Value; 2] = [Value::NONE; 2];

fn components(declaration: &Declaration) -> impl Iterator<Item = u32> + use<> {
    let mask = declaration.mask;
    (0..4).filter(move |component| mask >> component & 1 != 0)
}

impl<'a> Translator<'a, '_, '_> {
    /// Asks the chip for what is declared, makes the variables of indexed ranges, and copies inputs and immediates into
    /// theirs.
    #[inline(never)]
    pub(super) fn prologue(&mut self) -> Result {
        let shader = self.shader;
        for &(extra, position) in shader.extras.iter() {
            self.cx.set_position(position);
            self.b.require(extra);
        }
        if self.b.interface.is_size_supplied {
            self.b.supply_workgroup_size();
        }
        for id in shader.declarations.keys() {
            self.cx.spend(1)?;
            let range = &shader.declarations[id];
            if range.indexed && !self.is_in_patch(range.file) && self.array_of(range.file, id).is_none() {
                self.arrays[id] = self.new_variable(range.first, range.len());
            }
            match range.file {
                File::IN | File::IMM => self.fill_array(id)?,
                File::SV if range.semantic == Semantic::HELPER_INVOCATION => {
                    self.began_as_helper = self.b.emit(Inst::new(Op::IsHelper, []));
                }
                _ => {}
            }
        }
        if self.b.interface.captured.is_on() { self.locate_captures() } else { Ok(()) }
    }

    /// A request's table names registers, and the rest of the compiler slots.
    #[inline(never)]
    fn locate_captures(&mut self) -> Result {
        self.count_distances();
        for index in self.b.interface.captured.words.keys() {
            let IoAddress { slot: number, component } = self.b.interface.captured.words[index].address;
            let declared =
                self.shader.register(File::OUT, number).map(|_| self.shader.declaration_of(File::OUT, number));
            let at = declared.and_then(|it| self.output_address(it.semantic, it.slot_of(number), component));
            let cause = "a capture names an OUT register or a component that the shader does not have";
            self.b.interface.captured.words[index].address =
                at.ok_or_else(|| self.cx.fail_on(ErrorCode::InvalidRequest, cause, Subject::Slot, number))?;
        }
        self.cx.spend(self.b.interface.captured.words.len())
    }

    fn fill_array(&mut self, id: DeclarationId) -> Result {
        let range = &self.shader.declarations[id];
        let Some(array) = self.array_of(range.file, id) else { return Ok(()) };
        for number in range.registers() {
            self.cx.spend(1)?;
            let operand = Operand { file: range.file, index: number as i16, declaration: id, ..Operand::default() };
            let element = number - u32::from(self.shader.declarations[array].first);
            for component in components(range) {
                let value = self.read_direct(&operand, component);
                self.b.store_variable(self.arrays[array], element * 4 + component, Value::NONE, value);
            }
        }
        Ok(())
    }

    /// An attribute or a fragment input.
    pub(super) fn input(&mut self, declaration: &Declaration, number: u32, component: u32) -> Value {
        let at = IoAddress { slot: declaration.slot_of(number), component };
        match declaration.semantic {
            _ if self.b.interface.stage == Stage::Vertex => self.b.emit(Inst::new(Op::Input, []).with_io(at)),
            Semantic::POSITION => self.system_value(Semantic::POSITION, component),
            Semantic::FACE => self.face(component, 1f32.to_bits(), (-1f32).to_bits(), 1f32.to_bits()),
            Semantic::PCOORD => self.point_coordinate(component),
            Semantic::PRIM_ID | Semantic::LAYER | Semantic::VIEWPORT_INDEX => self.flat_scalar(at.slot),
            _ => outputs::fragment_input(self.b, self.state, at, declaration.interpolation, NO_OFFSET),
        }
    }

    pub(super) fn flat_scalar(&mut self, slot: u32) -> Value {
        outputs::fragment_input(self.b, self.state, IoAddress { slot, component: 0 }, None, NO_OFFSET)
    }

    pub(super) fn point_coordinate(&mut self, component: u32) -> Value {
        if component >= 2 {
            return self.b.float(if component == 2 { 0.0 } else { 1.0 });
        }
        let at = IoAddress { slot: slot::POINT_COORD, component };
        outputs::fragment_input(self.b, self.state, at, Some(Interpolation::default()), NO_OFFSET)
    }

    /// One channel of an INTERP instruction. An indirect one interpolates each register in reach, and chooses.
    #[inline(never)]
    pub(super) fn interpolate(&mut self, channel: u32) -> Value {
        let (operand, mut value) = (self.operand(0), self.b.word(0));
        if operand.file != File::IN {
            self.cx.invalid("only an input can be interpolated");
            return value;
        }
        let (sampling, offset) = match self.instruction.opcode {
            Opcode::INTERP_CENTROID => (Sampling::Centroid, NO_OFFSET),
            Opcode::INTERP_OFFSET => (Sampling::Offset, [0, 1].map(|axis| self.source(1, axis))),
            _ => (Sampling::Offset, [0, 1].map(|axis| self.sample_offset(axis))),
        };
        let (wanted, reach) = self.register_choice(&operand);
        let cx = self.cx;
        for number in reach.take_while(|_| cx.spend(2).is_ok()) {
            let Some(register) = self.shader.register(File::IN, number) else { continue };
            let (declaration, component) =
                (&self.shader.declarations[register.declaration], operand.component(channel));
            let candidate = match (declaration.interpolation, declaration.semantic) {
                (None, _) | (_, Semantic::POSITION | Semantic::FACE | Semantic::PCOORD) => {
                    self.input(declaration, number, component)
                }
                (Some(declared), _) => {
                    let at = IoAddress { slot: declaration.slot_of(number), component };
                    outputs::fragment_input(
                        self.b,
                        self.state,
                        at,
                        Some(Interpolation { sampling, ..declared }),
                        offset,
                    )
                }
            };
            let is_wanted = self.b.with_word(Op::IEq, wanted, number);
            value = self.b.select(is_wanted, candidate, value);
        }
        self.modified(0, value)
    }

    fn sample_offset(&mut self, axis: u32) -> Value {
        let sample = self.source(1, 0);
        let position = self.sample_position(sample, axis);
        self.b.with_float(Op::FAdd, position, -0.5)
    }

    /// The access to component 0 of a register of the patch. For a store, the value is still to be filled in.
    fn patch_access(&mut self, op: Op, operand: &Operand) -> Inst {
        let (range, indirect) = (&self.shader.declarations[operand.declaration], self.indirect(operand));
        let vertex = match range.is_per_patch() {
            true => Value::NONE,
            false => self.subscript(&indirect.dimension, operand.dimension.into()),
        };
        let (address, slot, slot_count) = if indirect.index.file == File::NULL {
            (Value::NONE, range.slot_of(operand.index as u32), 1)
        } else {
            let index = self.index_within(operand, range);
            (self.b.with_word(Op::Shl, index, 2), range.slot.into(), range.len())
        };
        Inst::new(op, [address, vertex]).with_slot_count(slot_count).with_io(IoAddress { slot, component: 0 })
    }

    #[inline(never)]
    pub(super) fn read_patch(&mut self, operand: &Operand, component: u32) -> Value {
        let is_input = operand.file == File::IN;
        if is_input && self.shader.declarations[operand.declaration].semantic == Semantic::PRIM_ID {
            return self.system_value(Semantic::PRIM_ID, component);
        }
        let op = if is_input { Op::LoadPatchInput } else { Op::LoadPatchOutput };
        let load = self.patch_access(op, operand).advanced(component);
        match (is_input, exists(load.io().pack())) {
            (_, false) => self.b.word(0),
            (true, _) => outputs::patch_input(self.b, self.state, load),
            (false, _) => self.b.emit(load),
        }
    }

    #[inline(never)]
    pub(super) fn write_patch(&mut self, operand: &Operand, result: &Channels) {
        let (first, instruction) = (self.patch_access(Op::StorePatchOutput, operand), self.instruction);
        for channel in (0..4).filter(|&channel| instruction.writes(channel)) {
            let store = first.advanced(channel).storing(result[channel]);
            if exists(store.io().pack()) {
                self.b.emit(store);
            }
        }
    }

    /// EMIT or ENDPRIM.
    #[inline(never)]
    pub(super) fn emit(&mut self) -> Result {
        if !self.b.interface.stage.is_geometry() {
            return Err(self.cx.invalid("only a geometry shader emits"));
        }
        let stream = self.source(0, 0);
        let stream =
            self.b.program.constant(stream).ok_or_else(|| self.cx.invalid("a vertex stream is not a constant"))?;
        if self.instruction.opcode == Opcode::EMIT {
            return self.pass_outputs(|outputs, b, state| outputs.emit_vertex(b, state, stream));
        }
        self.b.end_primitive(stream);
        self.cx.check()
    }

    #[inline(never)]
    pub(super) fn epilogue(&mut self) -> Result {
        self.pass_outputs(Outputs::emit)
    }

    /// Gives `pass` the values that the outputs have now.
    fn pass_outputs(&mut self, pass: impl FnOnce(&mut Outputs<'a>, &mut Builder, &State) -> Result) -> Result {
        let (shader, stage) = (self.shader, self.b.interface.stage);
        self.b.exact = false;
        self.count_distances();
        if matches!(stage, Stage::TessControl | Stage::Compute) {
            return self.cx.check();
        }
        let mut outputs = Outputs::new(self.cx);
        for id in shader.declarations.keys().filter(|&id| id != Shader::whole(File::OUT)) {
            self.cx.spend(1)?;
            if shader.declarations[id].file == File::OUT {
                self.gather_outputs(id, &mut outputs);
            }
        }
        outputs.broadcast_color = shader.properties.broadcast_color;
        let clip_planes = if shader.properties.prohibit_clip_planes { 0 } else { self.state.clip_planes };
        pass(&mut outputs, self.b, &State { clip_planes, ..*self.state })
    }

    /// Where no property gives the numbers of clip and cull distances, they are as declared.
    fn count_distances(&mut self) {
        let interface = &mut *self.b.interface;
        if !matches!(interface.stage, Stage::Vertex | Stage::TessEvaluation | Stage::Geometry) {
            (interface.clip_distances, interface.cull_distances) = (0, 0);
            return;
        }
        let is_needed = |range: &&Declaration| range.file == File::OUT && !self.shader.properties.counts_distances;
        for range in self.shader.written_declarations().iter().filter(is_needed) {
            let count = match range.semantic {
                Semantic::CLIPDIST => &mut interface.clip_distances,
                Semantic::CULLDIST => &mut interface.cull_distances,
                _ => continue,
            };
            let last_slot = u32::from(range.slot) + range.len() - 1;
            *count = (*count).max((last_slot - slot::CLIP_DISTANCE) * 4 + u8::BITS - range.mask.leading_zeros());
        }
    }

    fn gather_outputs(&mut self, id: DeclarationId, outputs: &mut Outputs) {
        let range = &self.shader.declarations[id];
        for number in range.registers() {
            let cell = self.shader.registers[File::OUT][number].cell;
            let operand =
                Operand { file: File::OUT, index: number as i16, declaration: id, cell, ..Operand::default() };
            for component in components(range) {
                if let Some(at) = self.output_address(range.semantic, range.slot_of(number), component) {
                    outputs.set(at, self.read_direct(&operand, component));
                    if range.invariant {
                        outputs.make_invariant(at.slot);
                    }
                }
            }
        }
    }

    /// Where a component of an output register goes, if anywhere.
    fn output_address(&self, semantic: Semantic, slot: u32, component: u32) -> Option<IoAddress> {
        let (clip, cull) = (self.b.interface.clip_distances, self.b.interface.cull_distances);
        let (at, first_distance) = (IoAddress { slot, component }, slot::CLIP_DISTANCE * 4);
        let only = |wanted| (component == wanted).then_some(IoAddress { slot, component: 0 });
        match slot {
            _ if semantic == Semantic::EDGEFLAG => None,
            slot::DEPTH => only(2),
            slot::STENCIL => only(1),
            slot::SAMPLE_MASK | slot::POINT_SIZE | slot::LAYER | slot::VIEWPORT | slot::PRIMITIVE_ID => only(0),
            _ if matches!(semantic, Semantic::CLIPDIST | Semantic::CULLDIST) => {
                let distance = at.pack() - first_distance + if semantic == Semantic::CULLDIST { clip } else { 0 };
                (distance < (clip + cull).min(MAX_DISTANCES)).then(|| IoAddress::unpack(first_distance + distance))
            }
            _ => Some(at),
        }
    }
}

/// There are only two inner tessellation levels.
pub(super) fn exists(address: u32) -> bool {
    !matches!(IoAddress::unpack(address), IoAddress { slot: slot::TESS_LEVEL_INNER, component: 2.. })
}
