//! What a module declares. The translator reads the declarations as it does for a compile, so the two cannot disagree,
//! and this looks over its shoulder. No function is read.

use super::decorations::{Decorations, Qualifiers};
use super::ids::Kind;
use super::pointers::{Global, Layout, Storage};
use super::preamble::stage_of;
use super::types::{Number, Shape, TypeId, TypeInfo};
use super::words::{Instruction, Module};
use super::{Opcode, Translator};
use crate::api::*;
use crate::arena::{Boxed, Result, Table};
use crate::front::reflect::{add_resource, add_varying, view_type_of};
use crate::ir::Builder;
use spirv::StorageClass;

/// The bytes that each struct takes under its declared layout.
type Sizes<'a> = Table<'a, TypeId, u32>;

#[inline(never)]
pub fn reflect(b: &mut Builder, source: &Source, state: &State, out: &mut Reflection) -> Result {
    let cx = b.cx;
    let module = Module::new(cx, source.bytes)?;
    let translator = &mut *Boxed::new(cx, || Translator::new(b, source, state, module))?;
    translator.entry.may_be_any = true;
    translator.read_preamble()?;
    translator.list_entry_points(out)?;
    translator.list_declarations(out)?;
    if cfg!(feature = "feedback") && translator.entry.captures {
        translator.list_captures()?;
    }
    translator.finish_workgroup_size()
}

fn scalar_of(info: &TypeInfo) -> (ScalarKind, u8) {
    let kind = match info.number {
        Number::Float => ScalarKind::Float,
        Number::Bool => ScalarKind::Bool,
        Number::Integer if info.is_signed => ScalarKind::Signed,
        Number::Integer => ScalarKind::Unsigned,
    };
    (kind, info.in_memory().bits() as u8)
}

impl Translator<'_, '_, '_> {
    /// Reads the preamble again, up to the current instruction.
    #[inline(never)]
    fn list_entry_points(&mut self, out: &mut Reflection) -> Result {
        let end = self.inst.at;
        self.seek(Instruction::HEADER.end)?;
        while self.inst.at < end {
            if self.inst.is(Opcode::EntryPoint) {
                if self.inst.at == self.entry.position {
                    out.entry_point = out.entry_points.len() as u32;
                }
                let mut entry = EntryPoint { stage: stage_of(self.word(0)).unwrap_or_default(), name: [0; _] };
                let letters = (2..self.after_string(2)).flat_map(|index| self.word(index).to_le_bytes());
                entry.name.iter_mut().zip(letters.take_while(|&letter| letter != 0)).for_each(|(to, from)| *to = from);
                self.limit(entry.name().len() as u32, NAME_BYTES as u32 - 1, "an entry point's name is too long")?;
                out.entry_points.push(self.cx, "too many entry points", entry)?;
            }
            self.advance()?;
        }
        Ok(())
    }

    #[inline(never)]
    fn list_declarations(&mut self, out: &mut Reflection) -> Result {
        use Opcode::*;
        let mut sizes = Sizes::new(self.cx);
        while !self.inst.is(Function) {
            let opcode = self.opcode();
            // An id's decorations are gone once it is defined.
            let decorations = match opcode {
                Variable | SpecConstant | SpecConstantTrue | SpecConstantFalse => self.decorations_of(self.word(1))?,
                _ => Decorations::default(),
            };
            self.declaration()?;
            match opcode {
                TypeStruct => self.measure_struct(&mut sizes)?,
                Variable => self.list_variable(&decorations, &sizes, out)?,
                _ if decorations.has(Qualifiers::SPEC_ID) => self.list_constant(decorations.number, out)?,
                _ => {}
            }
            self.advance()?;
        }
        Ok(())
    }

    fn list_constant(&self, id: u32, out: &mut Reflection) -> Result {
        let (scalar, bits) = scalar_of(&self.types[self.type_operand(0)?]);
        let low = self.optional_word(2).unwrap_or(self.inst.is(Opcode::SpecConstantTrue).into());
        let default_words = [low, self.optional_word(3).unwrap_or(0)];
        let constant = DeclaredConstant { id, scalar, bits, reserved: 0, default_words };
        out.specializations.push(self.cx, "too many specialisation constants", constant)
    }

    /// Of the struct that has just been declared. Members may overlap, so the last need not end it.
    #[inline(never)]
    fn measure_struct(&self, sizes: &mut Sizes) -> Result {
        let (ty, mut end) = (self.type_operand(0)?, 0);
        for member in self.members.slice(self.types[ty].member_range()) {
            self.cx.spend(1 + u32::from(self.types[member.ty].depth))?;
            end =
                end.max(member.decorations.number.saturating_add(self.size_of(member.ty, &member.decorations, sizes)));
        }
        sizes.resize(self.types.len(), 0);
        sizes[ty] = end;
        Ok(())
    }

    /// An array or a matrix takes all of its last stride, or more if its elements are longer than that.
    fn size_of(&self, mut ty: TypeId, member: &Decorations, sizes: &Sizes) -> u32 {
        let (mut last_start, mut padded) = (0u32, 0);
        let mut repeat = |count: u32, stride: u32| {
            padded = padded.max(last_start.saturating_add(count.saturating_mul(stride)));
            last_start = last_start.saturating_add(count.saturating_sub(1).saturating_mul(stride));
        };
        while let info @ TypeInfo { shape: Shape::Array, .. } = &self.types[ty] {
            if info.length == 0 {
                return 0;
            }
            repeat(info.length, info.stride());
            ty = info.element;
        }
        let info = &self.types[ty];
        let innermost = match info.shape {
            Shape::Struct => sizes.get(ty).copied().unwrap_or(0),
            Shape::Matrix => {
                let (columns, rows) = (info.length, self.types[info.element].length);
                let (lines, scalars) =
                    if member.has(Qualifiers::ROW_MAJOR) { (rows, columns) } else { (columns, rows) };
                repeat(lines, member.stride_or_set);
                scalars * info.in_memory().bytes()
            }
            _ => info.shared_bytes,
        };
        padded.max(last_start.saturating_add(innermost))
    }

    #[inline(never)]
    fn list_variable(&mut self, decorations: &Decorations, sizes: &Sizes, out: &mut Reflection) -> Result {
        let id = self.word(1);
        if self.definition(id).kind == Kind::Undefined {
            return Ok(());
        }
        match StorageClass::from_u32(self.word(2)) {
            Some(StorageClass::Input | StorageClass::Output) if decorations.has(Qualifiers::BUILT_IN) => Ok(()),
            Some(StorageClass::Input) => self.list_varyings(self.input_storage(), decorations, out),
            Some(StorageClass::Output) => self.list_varyings(self.output_storage(), decorations, out),
            Some(StorageClass::Private | StorageClass::Workgroup) => Ok(()),
            _ => self.globals.last().map_or(Ok(()), |global| self.list_resource(global, sizes, out)),
        }
    }

    fn list_resource(&self, global: &Global, sizes: &Sizes, out: &mut Reflection) -> Result {
        let (&Global { kind, set, binding, count, .. }, ty) = (global, self.innermost_type(global.ty));
        let (info, bytes) = (&self.types[ty], self.size_of(ty, &Decorations::default(), sizes));
        let members = if info.shape == Shape::Struct { self.members.slice(info.member_range()) } else { &[] };
        self.cx.spend(members.len() as u32 / 4)?;
        if kind == ResourceKind::PushConstants {
            let first = members.iter().map(|member| member.decorations.number).min().unwrap_or(0);
            let earlier = if out.push_constant_bytes == 0 { first } else { out.push_constant_offset };
            out.push_constant_offset = first.min(earlier);
            out.push_constant_bytes =
                out.push_constant_bytes.max(self.size_of(global.ty, &Decorations::default(), sizes));
            return Ok(());
        }
        let mut resource = DeclaredResource { kind, set, binding, count, ..DeclaredResource::default() };
        if let Some(last) = members.last().map(|member| &self.types[member.ty]) {
            (resource.bytes, resource.element_bytes) = (bytes, if last.is_runtime_array() { last.stride() } else { 0 });
        } else if matches!(info.shape, Shape::Image | Shape::SampledImage) {
            let flag = |holds: bool, flag| if holds { flag } else { 0 };
            resource.view_type = view_type_of(info.image.dim, info.image.arrayed);
            resource.format = info.image.format.word();
            resource.flags = flag(info.image.multisampled, resource_flag::MULTISAMPLED)
                | flag(info.image.subpass, resource_flag::INPUT_ATTACHMENT)
                | flag(info.number == Number::Integer, resource_flag::INTEGER)
                | flag(info.shape == Shape::SampledImage && kind == ResourceKind::Texture, resource_flag::COMBINED);
        }
        add_resource(self.cx, out, resource)?;
        if resource.flags & resource_flag::COMBINED != 0 {
            let (kind, flags) = (ResourceKind::Sampler, resource_flag::COMBINED);
            add_resource(self.cx, out, DeclaredResource { kind, set, binding, count, flags, ..Default::default() })?;
        }
        Ok(())
    }

    #[inline(never)]
    fn list_varyings(&mut self, storage: Storage, decorations: &Decorations, out: &mut Reflection) -> Result {
        let mut variable = self.interface_pointer(storage, self.variable_type()?, decorations)?;
        if variable.layout.contains(Layout::VERTICES) {
            variable.layout -= Layout::VERTICES;
            variable.ty = self.types[variable.ty].element;
        }
        self.value_size(variable.ty)?;
        self.begin_walk(&variable);
        while let Some(leaf) = self.next_leaf()? {
            if leaf.layout.contains(Layout::COMPACT) {
                continue;
            }
            self.require(leaf.object != 0, "an input or output has no location")?;
            let ((first, count), info) = (self.located_slots(&leaf), &self.types[leaf.ty]);
            let (place, (scalar, bits)) = ((leaf.offset / 4).saturating_sub(first), scalar_of(info));
            let second_source = decorations.has(Qualifiers::SECOND_SOURCE);
            let varying = DeclaredVarying {
                location: place.saturating_sub(second_source.into()),
                slot: if place < count { (first + place) as u8 } else { NO_SLOT },
                component: (leaf.offset % 4) as u8,
                length: info.scalars as u8,
                scalar,
                bits,
                flat: leaf.qualifiers.contains(Qualifiers::FLAT),
                per_patch: leaf.qualifiers.contains(Qualifiers::PATCH),
                second_source,
            };
            add_varying(self.cx, out, matches!(storage, Storage::Input | Storage::PatchInput), varying)?;
        }
        Ok(())
    }
}
