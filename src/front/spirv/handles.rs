//! Images and samplers as operands, and the instructions on the variables that they stand for. Most name one variable.
//! One that is [chosen](super::references) takes an instruction for each that it may be.

use super::Translator;
use super::decorations::Qualifiers;
use super::ids::{Definition, Kind};
use super::images::ImageAccess;
use super::pointers::{Global, GlobalId, Storage};
use super::references::Target;
use super::types::Shape;
use crate::api::ResourceKind;
use crate::arena::{Fixed, Result};
use crate::ir::{ImageForm, ImageOperands as Place, Inst, Op, Traits, Value};

/// The four components, and the residency.
pub(super) const RESULTS: usize = ImageForm::RESIDENCY as usize + 1;
/// Those that have their bit in `wanted`.
fn results(wanted: u32) -> impl Iterator<Item = u32> {
    (0..RESULTS as u32).filter(move |index| wanted >> index & 1 != 0)
}

/// A handle is a pair of places among the pointers.
impl Translator<'_, '_, '_> {
    fn define_handle(&mut self, image: u32, sampler: u32) -> Result {
        let start = self.scalars.push(Value(image));
        self.scalars.push(Value(sampler));
        self.define(self.word(1), Kind::Handle, self.type_operand(0)?, start)
    }

    #[inline]
    pub(super) fn handle(&mut self, index: u32) -> Result<[u32; 2]> {
        match self.definition(self.word(index)) {
            Definition { kind: Kind::Handle, data, .. } => Ok([self.scalars[data].0, self.scalars[data + 1].0]),
            _ => self.value_as_handle(self.word(index)),
        }
    }

    #[inline(never)]
    fn value_as_handle(&mut self, id: u32) -> Result<[u32; 2]> {
        let Definition { ty, data, .. } = self.lookup(id, Kind::Value)?;
        self.require(self.types[ty].is_handle(), "an operand is neither an image nor a sampler")?;
        let mut place =
            |start| self.chosen_pointer(id, start, Storage::Descriptor, ty).map(|it| self.pointers.push(it));
        Ok([place(data)?, place(data + 2)?])
    }

    /// The place among the pointers of operand `index`.
    #[inline]
    pub(super) fn place_of(&mut self, index: u32) -> Result<u32> {
        match self.definition(self.word(index)) {
            Definition { kind: Kind::Pointer, data, .. } => Ok(data),
            _ => self.pointer(index).map(|pointer| self.pointers.push(pointer)),
        }
    }

    pub(super) fn load_handle(&mut self) -> Result {
        let place = self.place_of(2)?;
        self.define_handle(place, place)
    }

    pub(super) fn combine_image_and_sampler(&mut self) -> Result {
        let ([image, _], [_, sampler]) = (self.handle(2)?, self.handle(3)?);
        self.define_handle(image, sampler)
    }
}

/// Emitting.
impl Translator<'_, '_, '_> {
    /// Emits `access`, and takes those of its `results` that are `wanted`, by a bit each.
    #[inline]
    pub(super) fn emit_image(&mut self, access: &mut ImageAccess, wanted: u32) -> Result {
        let [image, sampler] = access.handle.map(|place| &self.pointers[place]);
        if image.is_chosen() || sampler.is_chosen() {
            return self.emit_chosen_image(access, wanted);
        }
        let texel = self.emit_on(access, image.global(), sampler.global());
        for index in results(wanted) {
            access.results[index] = self.b.extract(texel, index);
        }
        Ok(())
    }

    /// Samples go under no `If`, since they may take derivatives.
    #[inline(never)]
    fn emit_chosen_image(&mut self, access: &mut ImageAccess, wanted: u32) -> Result {
        let [image, sampler] = access.handle.map(|place| self.pointers[place]);
        let is_paired = !access.takes_floats() || image.tag == sampler.tag;
        let (mut images, is_write) = (image.global(), access.op.is(Traits::EFFECT));
        access.results = Fixed([self.b.word(0); _]);
        while let Some(one) = self.next_target(&image, &mut images)? {
            if self.globals[one.global].kind != access.ty.resource_kind() {
                continue;
            }
            let (mut samplers, mut paired) = (if is_paired { GlobalId::NONE } else { sampler.global() }, Some(one));
            while let Some(Target { global, is_meant }) =
                if is_paired { paired.take() } else { self.next_target(&sampler, &mut samplers)? }
            {
                // A sampler cannot be taken out of the variable that combines it with an image.
                let shape = self.innermost(self.globals[global].ty).shape;
                let can_sample = shape == Shape::Sampler || shape == Shape::SampledImage && global == one.global;
                if access.takes_floats() && !can_sample {
                    continue;
                }
                let is_meant = self.b.and(one.is_meant, is_meant);
                if is_write {
                    self.begin_guard(is_meant);
                }
                let texel = self.emit_on(access, one.global, global);
                let mut taken = Fixed([Value::NONE; RESULTS]);
                results(wanted).for_each(|index| taken[index] = self.b.extract(texel, index));
                let is_guarded = is_write && self.end_guard(is_meant);
                for index in results(wanted) {
                    let (new, old) = (taken[index], access.results[index]);
                    access.results[index] =
                        if is_guarded { self.b.phi(new, old) } else { self.b.select(is_meant, new, old) };
                }
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn emit_on(&mut self, access: &mut ImageAccess, image: GlobalId, sampler: GlobalId) -> Value {
        let [to_image, to_sampler] = access.handle;
        access.operands[Place::IMAGE] = self.descriptor_in(&self.pointers[to_image], image);
        let resource = self.resource_of(image, self.pointers[to_image].ty);
        if access.ty.storage {
            let is_unshared = self.pointers[to_image].qualifiers.contains(Qualifiers::UNSHARED);
            self.globals[image].may_change |= access.op.is(Traits::EFFECT) || !is_unshared;
        }
        if access.takes_floats() {
            let Global { set, binding, count, .. } = self.globals[sampler];
            access.form.sampler = self.b.resource(ResourceKind::Sampler, set, binding, count);
            access.operands[Place::SAMPLER] = self.descriptor_in(&self.pointers[to_sampler], sampler);
        }
        if access.op == Op::AtomicImage {
            return self.b.image(access.op, resource, access.form, &access.operands);
        }
        let inst = Inst::new(access.op, []).with_resource(resource).with_image_form(access.form);
        self.b.emit_list(inst.with_flags(access.flags), access.operands.list())
    }
}
