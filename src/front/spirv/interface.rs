//! Inputs and outputs. Inputs are read where they are used, and so are a control shader's outputs, which its lanes
//! share. The other stages keep their outputs in variables until they end.

use super::Translator;
use super::decorations::{Decorations, Qualifiers};
use super::ids::{Operand, Vector};
use super::pointers::{Layout, Pointer, Storage};
use super::types::{Number, Shape, TypeId};
use crate::api::{Stage, slot};
use crate::arena::{ErrorCode, Failed, Result, Subject};
use crate::front::outputs::{MAX_DISTANCES, Outputs, fragment_input};
use crate::ir::{Extras, Fence, Inst, Interface, Interpolation, IoAddress, Op, Sampling, Type, Value, VariableId};
use spirv::BuiltIn;

/// An output that is kept in variables, or a control shader's that is still to be initialised.
#[derive(Clone, Copy, Default)]
pub(super) struct Output {
    /// The position of its `OpVariable`.
    pub declaration: u32,
    pub ty: TypeId,
    first_variable: u16,
    pub decorations: Decorations,
}

/// Where an `InterpolateAt` function asks for an input.
#[derive(Clone, Copy)]
pub(super) struct SamplePoint {
    pub sampling: Sampling,
    pub offset: [Value; 2],
}

/// Declaring and locating.
impl Translator<'_, '_, '_> {
    pub(super) fn input_storage(&self) -> Storage {
        let has_vertices = matches!(self.stage(), Stage::TessControl | Stage::TessEvaluation | Stage::Geometry);
        if has_vertices { Storage::PatchInput } else { Storage::Input }
    }

    pub(super) fn output_storage(&self) -> Storage {
        if self.stage() == Stage::TessControl { Storage::PatchOutput } else { Storage::Export }
    }

    #[inline(never)]
    pub(super) fn input_variable(&mut self, ty: TypeId, decorations: &Decorations) -> Result<Pointer> {
        let storage = self.input_storage();
        // Vulkan counts a variable as used once the entry point lists it.
        let is_of_sample = [BuiltIn::SampleId as u16, BuiltIn::SamplePosition as u16].contains(&decorations.built_in);
        let is_at_sample = (decorations.qualifiers | self.types[ty].qualifiers).contains(Qualifiers::SAMPLE);
        self.b.interface.is_per_sample |= self.stage() == Stage::Fragment && (is_of_sample || is_at_sample);
        self.input_clip_distances = self.input_clip_distances.max(self.clip_distances_in(ty, decorations, storage));
        self.interface_pointer(storage, ty, decorations)
    }

    #[inline(never)]
    pub(super) fn output_variable(&mut self, ty: TypeId, decorations: &Decorations) -> Result<Pointer> {
        let storage = self.output_storage();
        self.output_clip_distances = self.output_clip_distances.max(self.clip_distances_in(ty, decorations, storage));
        if storage == Storage::PatchOutput {
            if self.has_initializer() {
                self.outputs.push(Output { declaration: self.inst.at, ..Output::default() });
            }
            return self.interface_pointer(storage, ty, decorations);
        }
        self.require(self.stage() != Stage::Compute, "a compute shader has an output")?;
        let pointer = self.private_variable(ty, self.word(1))?;
        self.outputs.push(Output {
            declaration: self.inst.at,
            ty,
            first_variable: pointer.object,
            decorations: *decorations,
        });
        Ok(Pointer { storage: Storage::Output, ..pointer })
    }

    /// The length of `ClipDistance`, if the variable is that or is a block that holds it.
    fn clip_distances_in(&self, mut ty: TypeId, decorations: &Decorations, storage: Storage) -> u32 {
        let is_wanted = |found: &Decorations| found.built_in == BuiltIn::ClipDistance as u16;
        if matches!(storage, Storage::PatchInput | Storage::PatchOutput) && self.types[ty].shape == Shape::Array {
            ty = self.types[ty].element;
        }
        let info = &self.types[ty];
        let members = if info.shape == Shape::Struct { self.members.slice(info.member_range()) } else { &[] };
        // A failure is recorded for the next check.
        let _ = self.cx.spend(members.len() as u32 / 8);
        let in_block = members.iter().find(|member| is_wanted(&member.decorations)).map(|member| member.ty);
        let array = if is_wanted(decorations) { Some(ty) } else { in_block.filter(|_| self.entry.has_clip_distances) };
        array.map_or(0, |array| self.types[array].scalars.min(MAX_DISTANCES + 1))
    }

    pub(super) fn interface_pointer(&self, storage: Storage, ty: TypeId, decorations: &Decorations) -> Result<Pointer> {
        let (mut pointer, info) = (Pointer::new(storage, ty), &self.types[ty]);
        self.require(info.is_plain, "an input or output has no size")?;
        pointer.qualifiers = (decorations.qualifiers | info.qualifiers & Qualifiers::PATCH) & Qualifiers::INHERITED;
        let is_misplaced = self.stage().is_geometry() && pointer.qualifiers.contains(Qualifiers::PATCH);
        self.require(!is_misplaced, "a geometry shader has no patch")?;
        self.locate(&mut pointer, decorations)?;
        let is_per_vertex = matches!(pointer.storage, Storage::PatchInput | Storage::PatchOutput)
            && !pointer.qualifiers.contains(Qualifiers::PATCH);
        if is_per_vertex {
            self.require(info.shape == Shape::Array, "a per-vertex input or output is not an array")?;
            pointer.layout |= Layout::VERTICES;
        }
        Ok(pointer)
    }

    /// Moves `pointer` to where the `decorations` of a variable or a member put it. Whether that place exists is
    /// checked only if it is used: blocks of built-ins declare more than a shader needs.
    pub(super) fn locate(&self, pointer: &mut Pointer, decorations: &Decorations) -> Result {
        self.require(!pointer.layout.contains(Layout::COMPACT), "a built-in is a struct")?;
        if decorations.has(Qualifiers::BUILT_IN) {
            self.require(pointer.dynamic.is_none(), "a built-in is inside an array")?;
            self.locate_built_in(pointer, decorations.built_in);
            return Ok(());
        }
        if decorations.has(Qualifiers::LOCATION) {
            let (first, count) = self.located_slots(pointer);
            (pointer.offset, pointer.object) = (first * 4, ((first + count) * 4) as u16);
        }
        let location = u32::from(decorations.location) + u32::from(decorations.has(Qualifiers::SECOND_SOURCE));
        pointer.offset = pointer.offset.saturating_add(location * 4 + u32::from(decorations.component));
        Ok(())
    }

    /// The first slot and the number of slots that locations count through.
    pub(super) fn located_slots(&self, pointer: &Pointer) -> (u32, u32) {
        match (self.stage(), pointer.storage) {
            (Stage::Vertex, Storage::Input) => (0, slot::ATTRIBUTE_COUNT),
            (Stage::Fragment, Storage::Export) => (slot::COLOR_TARGET, slot::COLOR_TARGET_COUNT),
            (_, Storage::PatchInput | Storage::PatchOutput) if pointer.qualifiers.contains(Qualifiers::PATCH) => {
                (slot::PATCH, slot::PATCH_COUNT)
            }
            _ => (slot::GENERIC, slot::GENERIC_COUNT),
        }
    }

    fn locate_built_in(&self, pointer: &mut Pointer, number: u16) {
        let (stage, storage) = (self.stage(), pointer.storage);
        let is_output = matches!(storage, Storage::Export | Storage::PatchOutput);
        let is_of_vertex = storage != Storage::Input && stage != Stage::Fragment;
        let is_varying = is_of_vertex || stage == Stage::Fragment && !is_output;
        let is_rasterized = is_varying && matches!(storage, Storage::Input | Storage::Export);
        let is_fragment_output = stage == Stage::Fragment && is_output;
        let is_level =
            storage == Storage::PatchOutput || storage == Storage::PatchInput && stage == Stage::TessEvaluation;
        let (slot, components) = match BuiltIn::from_u32(number.into()) {
            Some(BuiltIn::Position) if is_of_vertex => (slot::POSITION, 4),
            Some(BuiltIn::PointSize) if is_of_vertex => (slot::POINT_SIZE, 1),
            Some(BuiltIn::ClipDistance | BuiltIn::CullDistance) if is_varying => (slot::CLIP_DISTANCE, MAX_DISTANCES),
            Some(BuiltIn::Layer) if is_rasterized => (slot::LAYER, 1),
            Some(BuiltIn::ViewportIndex) if is_rasterized => (slot::VIEWPORT, 1),
            Some(BuiltIn::PrimitiveId) if is_varying && !is_of_vertex || is_output && stage.is_geometry() => {
                (slot::PRIMITIVE_ID, 1)
            }
            Some(BuiltIn::PointCoord) if is_varying && !is_of_vertex => (slot::POINT_COORD, 2),
            Some(BuiltIn::TessLevelOuter) if is_level => (slot::TESS_LEVEL_OUTER, 4),
            Some(BuiltIn::TessLevelInner) if is_level => (slot::TESS_LEVEL_INNER, 2),
            Some(BuiltIn::FragDepth) if is_fragment_output => (slot::DEPTH, 1),
            Some(BuiltIn::FragStencilRefEXT) if is_fragment_output => (slot::STENCIL, 1),
            Some(BuiltIn::SampleMask) if is_fragment_output => (slot::SAMPLE_MASK, 1),
            _ => {
                let layout = Layout::COMPACT;
                *pointer = Pointer { object: number, layout, ..Pointer::new(Storage::BuiltIn, pointer.ty) };
                return;
            }
        };
        (pointer.offset, pointer.object) = (slot * 4, (slot * 4 + components) as u16);
        pointer.layout |= Layout::COMPACT;
        pointer.layout.set(Layout::CULL, number == BuiltIn::CullDistance as u16);
        pointer.qualifiers.set(Qualifiers::PATCH, matches!(slot, slot::TESS_LEVEL_OUTER | slot::TESS_LEVEL_INNER));
    }

    /// The packed `IoAddress` at `pointer`. Cull distances follow the clip distances, which may be declared later.
    pub(super) fn io_address(&self, pointer: &Pointer) -> u32 {
        pointer.offset.saturating_add(match pointer.storage {
            _ if !pointer.layout.contains(Layout::CULL) => 0,
            Storage::Input | Storage::PatchInput => self.input_clip_distances,
            _ => self.output_clip_distances,
        })
    }

    /// Checks that every vector that `pointer` can reach is in a slot of its kind, and names those slots. Returns how
    /// many they span.
    pub(super) fn claim_slots(&mut self, pointer: &Pointer) -> Result<u32> {
        let (info, start, end) = (&self.types[pointer.ty], self.io_address(pointer), u32::from(pointer.object));
        self.require(end != 0, "an input or output has no location")?;
        self.require(info.number != Number::Bool, "an input or output is a boolean")?;
        // Three or four 64-bit components run on into the next location.
        let components = info.scalars * info.io_components();
        let fits = start % 4 == 0 || start % 4 + components <= 4 && start % info.io_components() == 0;
        self.require(fits, "a vector does not fit in its location")?;
        let last_vector = start.saturating_add(pointer.reach.checked_ilog2().unwrap_or(0) * pointer.grain());
        let last = last_vector.saturating_add(components.saturating_sub(1));
        let is_patch = matches!(pointer.storage, Storage::PatchInput | Storage::PatchOutput);
        let is_mixed = is_patch && pointer.outer.is_some() == pointer.qualifiers.contains(Qualifiers::PATCH);
        self.require(!is_mixed, "a block mixes per-patch and per-vertex members")?;
        if pointer.layout.contains(Layout::COMPACT) {
            if end == slot::CLIP_DISTANCE * 4 + MAX_DISTANCES {
                self.limit(
                    last.saturating_sub(slot::CLIP_DISTANCE * 4) + 1,
                    MAX_DISTANCES,
                    "too many clip and cull distances",
                )?;
            }
            self.require(last < end, "a built-in has too many components")?;
            return Ok(last / 4 - start / 4 + 1);
        }
        let (first, count) = self.located_slots(pointer);
        self.limit((last / 4 + 1).wrapping_sub(first), count, "too many input or output locations")?;
        let names = match pointer.storage {
            Storage::Input | Storage::PatchInput => &mut self.b.interface.input_names,
            _ => &mut self.b.interface.output_names,
        };
        for slot in start / 4..=last / 4 {
            names[slot] = u8::try_from(slot.wrapping_sub(first)).unwrap_or(Interface::UNNAMED);
        }
        Ok(last / 4 - start / 4 + 1)
    }
}

/// Reading and writing.
impl Translator<'_, '_, '_> {
    /// Reads a scalar or vector of a vertex or fragment input, or of a built-in. Such inputs are in registers, or are
    /// computed, so a dynamic index chooses among all that it can reach.
    #[inline(never)]
    pub(super) fn read_input(&mut self, pointer: &Pointer, point: Option<&SamplePoint>) -> Result<Vector> {
        if pointer.storage == Storage::Input {
            self.require(self.stage() != Stage::Compute, "a compute shader has an input that is not a built-in")?;
            self.claim_slots(pointer)?;
        }
        let (start, info) = (self.io_address(pointer), &self.types[pointer.ty]);
        let (width, step) = (info.scalars, info.io_components());
        let mut vector =
            Vector::from_fn(width, |index| self.input_scalar(pointer, start.saturating_add(index * step), point));
        let mut others = pointer.reach & !1;
        while others != 0 {
            let distance = others.trailing_zeros() * pointer.grain();
            others &= others - 1;
            let is_wanted = self.b.with_word(Op::IEq, pointer.dynamic, distance);
            vector = Vector::from_fn(width, |index| {
                let other = self.input_scalar(pointer, start.saturating_add(distance + index * step), point);
                self.b.select(is_wanted, other, vector.at(index))
            });
        }
        self.cx.check()?;
        if pointer.component.is_some() {
            vector = Vector::scalar(self.pick(&vector, pointer.component));
        }
        let info = &self.types[pointer.ty];
        Ok(if info.scalar.is_narrow() { vector.map(|word| info.word_to_scalar(self.b, word)) } else { vector })
    }

    /// A narrow one is still a word.
    #[inline]
    fn input_scalar(&mut self, pointer: &Pointer, address: u32, point: Option<&SamplePoint>) -> Value {
        let low = self.input_component(pointer, address, point);
        if self.types[pointer.ty].scalar != Type::Double || pointer.storage == Storage::BuiltIn {
            return low;
        }
        let high = self.input_component(pointer, address.saturating_add(1), point);
        self.b.pack(Type::Double, [low, high])
    }

    fn input_component(&mut self, pointer: &Pointer, address: u32, point: Option<&SamplePoint>) -> Value {
        if pointer.storage == Storage::BuiltIn {
            return self.built_in(pointer, address);
        }
        if self.stage() == Stage::Vertex {
            return self.b.emit(Inst::new(Op::Input, []).with_io(IoAddress::unpack(address)));
        }
        let has = |qualifier| pointer.qualifiers.contains(qualifier);
        let info = &self.types[pointer.ty];
        let is_flat = has(Qualifiers::FLAT) || info.number != Number::Float || info.scalar == Type::Double;
        let sampling = match point {
            Some(point) => point.sampling,
            None if has(Qualifiers::SAMPLE) => Sampling::Sample,
            None if has(Qualifiers::CENTROID) => Sampling::Centroid,
            None => Sampling::Center,
        };
        let interpolation = (!is_flat).then_some(Interpolation { sampling, linear: has(Qualifiers::NO_PERSPECTIVE) });
        let offset = point.map_or([Value::NONE; 2], |point| point.offset);
        fragment_input(self.b, self.state, IoAddress::unpack(address), interpolation, offset)
    }

    /// Stores the initialisers of a control shader's outputs. Each lane stores them whole, but for their zeros, which an
    /// output holds anyway. None goes on before all have done so.
    #[inline(never)]
    pub(super) fn initialize_patch_outputs(&mut self) -> Result {
        let mut has_stored = false;
        while self.stage() == Stage::TessControl
            && let Some(Output { declaration, .. }) = self.outputs.pop()
        {
            self.seek(declaration)?;
            let (output, Operand { mut start, len, .. }) = (self.pointer(1)?, self.operand(3)?);
            self.require(self.value_size(output.ty)? == len, "an initialiser does not have the size of its variable")?;
            self.begin_walk(&output);
            while let Some(leaf) = self.next_leaf()? {
                let part = Operand { ty: leaf.ty, start, len: self.types[leaf.ty].scalars };
                start += part.len;
                if !self.is_zero(part.range())? {
                    self.store(&leaf, part)?;
                    has_stored = true;
                }
            }
        }
        if has_stored {
            self.fence(Fence::EXECUTION | Fence::SHARED);
        }
        Ok(())
    }

    /// Ends the program with the final value of each output.
    #[inline(never)]
    pub(super) fn write_outputs(&mut self) -> Result {
        self.note_unchanging_buffers();
        let mut outputs = Outputs::new(self.cx);
        self.gather_outputs(&mut outputs)?;
        outputs.emit(self.b, self.state)
    }

    #[inline]
    pub(super) fn gather_outputs(&mut self, outputs: &mut Outputs) -> Result {
        self.b.exact = self.entry.exact;
        for index in self.outputs.keys() {
            let Output { declaration, ty, first_variable, decorations } = self.outputs[index];
            self.seek(declaration)?;
            let variables = Pointer { object: first_variable, ..Pointer::new(Storage::Variable, ty) };
            let value = self.load_written(&variables)?;
            if decorations.has(Qualifiers::SECOND_SOURCE) {
                self.check_second_source(&decorations)?;
            }
            self.export(outputs, &self.interface_pointer(Storage::Export, ty, &decorations)?, value)?;
        }
        Ok(())
    }

    /// The second source of blending takes the place of colour target 1, so no other output may have a location.
    fn check_second_source(&mut self, decorations: &Decorations) -> Result {
        self.require(self.stage() == Stage::Fragment, "only a fragment shader's output has an index")?;
        self.cx.spend(self.outputs.len())?;
        let is_beyond = |output: &Output| output.decorations.location != 0 || self.types[output.ty].locations > 1;
        let mut colors = self.outputs.iter().filter(|output| !output.decorations.has(Qualifiers::BUILT_IN));
        if decorations.has(Qualifiers::BUILT_IN) || colors.any(is_beyond) {
            return Err(self.cx.unsupported("dual-source blending with a colour output that is not at location 0"));
        }
        self.b.interface.is_dual_source = true;
        Ok(())
    }

    /// Pushes the scalars of an output, with `NONE` for those in variables that are never written. Returns their start.
    /// A geometry shader may emit before the instruction that writes one, so for it all count as written.
    #[inline(never)]
    fn load_written(&mut self, output: &Pointer) -> Result<u32> {
        let start = self.scalars.len();
        self.value_size(output.ty)?;
        self.begin_walk(output);
        while let Some(leaf) = self.next_leaf()? {
            if self.written_outputs.contains(VariableId(leaf.object)) || self.stage().is_geometry() {
                self.load_stored(&leaf)?;
            } else {
                self.scalars.resize(self.scalars.len() + self.types[leaf.ty].scalars, Value::NONE);
            }
        }
        Ok(start)
    }

    /// Sends the scalars from `start` on to their slots. A built-in that is never written is left out, since it would
    /// change what the rasteriser does. A varying that is never written is zero.
    #[inline(never)]
    fn export(&mut self, outputs: &mut Outputs, output: &Pointer, mut start: u32) -> Result {
        let is_block = self.types[output.ty].shape == Shape::Struct;
        self.begin_walk(output);
        while let Some(leaf) = self.next_leaf()? {
            let scalars = start..start + self.types[leaf.ty].scalars;
            start = scalars.end;
            let is_unwritten = self.scalars[scalars.start].is_none() && leaf.layout.contains(Layout::COMPACT);
            // An initialiser or a copy of a whole block also covers the distances that the shader does not use.
            let is_spare = is_block && self.is_distance_without_capability(&leaf);
            if is_unwritten || is_spare && (self.stage().is_geometry() || self.is_zero(scalars.clone())?) {
                continue;
            }
            if leaf.storage == Storage::BuiltIn {
                return Err(self.unsupported_built_in(leaf.object));
            }
            self.claim_slots(&leaf)?;
            let first = self.io_address(&leaf);
            if leaf.qualifiers.contains(Qualifiers::INVARIANT) {
                outputs.make_invariant(first / 4);
                outputs.make_invariant((first + scalars.len() as u32 * self.types[leaf.ty].io_components() - 1) / 4);
            }
            if first / 4 == slot::STENCIL {
                self.b.require(Extras::STENCIL_EXPORT);
            }
            if let Some(target @ ..slot::COLOR_TARGET_COUNT) = (first / 4).checked_sub(slot::COLOR_TARGET) {
                self.b.interface.integer_color_targets |=
                    u8::from(self.types[leaf.ty].number != Number::Float) << target;
            }
            for index in scalars.clone() {
                let info = &self.types[leaf.ty];
                let words = match self.scalars[index] {
                    Value::NONE => [Value::NONE; 2],
                    value if info.scalar == Type::Double => self.b.unpack(value),
                    value => [info.scalar_to_word(self.b, value), Value::NONE],
                };
                for (word, value) in (0..info.io_components()).zip(words) {
                    let at = IoAddress::unpack(first + (index - scalars.start) * info.io_components() + word);
                    if value.is_some() { outputs.set(at, value) } else { outputs.declare(self.b, at) }
                }
            }
            if let Some(distance @ ..MAX_DISTANCES) = first.checked_sub(slot::CLIP_DISTANCE * 4) {
                let interface = &mut *self.b.interface;
                interface.clip_distances = self.output_clip_distances;
                let cull_distances = (distance + 1).saturating_sub(interface.clip_distances);
                interface.cull_distances = interface.cull_distances.max(cull_distances);
                let is_cull = leaf.layout.contains(Layout::CULL);
                self.require(is_cull || cull_distances == 0, "ClipDistance is written without its capability")?;
            }
        }
        Ok(())
    }

    fn is_distance_without_capability(&self, output: &Pointer) -> bool {
        let is_cull = output.layout.contains(Layout::CULL);
        let has_capability = if is_cull { self.entry.has_cull_distances } else { self.entry.has_clip_distances };
        let is_distance = (slot::CLIP_DISTANCE..slot::POSITION).contains(&(output.offset / 4));
        is_distance && output.layout.contains(Layout::COMPACT) && !has_capability
    }

    #[cold]
    pub(super) fn unsupported_built_in(&self, number: u16) -> Failed {
        self.cx.fail_on(ErrorCode::Unsupported, "a built-in of this stage", Subject::SpirvBuiltIn, number.into())
    }
}
