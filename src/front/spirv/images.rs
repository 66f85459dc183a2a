//! Sampling, fetching, reading, writing and querying images.

use super::decorations::Qualifiers;
use super::handles::RESULTS;
use super::ids::{Domain, Operand, Vector};
use super::pointers::Storage;
use super::types::{ImageType, Number, Shape};
use super::{Opcode, Translator};
use crate::arena::{Fixed, Result};
use crate::ir::{AtomicOp, Dim, Flags, ImageForm, ImageOperands as Place, Op, SystemValue, Type, Value};
use spirv::ImageOperands as Mask;

/// An image instruction in the making.
#[derive(Default)]
pub(super) struct ImageAccess {
    pub op: Op,
    pub flags: Flags,
    /// The places of the pointers to the image and the sampler.
    pub handle: [u32; 2],
    pub ty: ImageType,
    pub form: ImageForm,
    pub operands: Place,
    /// The four offsets of a gather.
    gather_offsets: Option<Operand>,
    pub results: Fixed<Value, RESULTS>,
}

/// The results that hold a 64-bit texel.
const BOTH_WORDS: u32 = 0b11;

impl ImageAccess {
    fn set(&mut self, place: u32, count: u32, vector: &Vector) {
        for index in 0..count {
            self.operands[place + index] = vector.at(index);
        }
    }

    pub fn takes_floats(&self) -> bool {
        matches!(self.op, Op::Sample | Op::Gather | Op::QueryLod)
    }

    /// Whether an image of this type can do `op`.
    fn is_possible(&self) -> bool {
        let ImageType { dim, multisampled, storage, subpass, .. } = self.ty;
        let has_levels = !storage && !multisampled && !subpass && dim != Dim::Buffer;
        match self.op {
            Op::Sample | Op::QueryLod | Op::QueryLevels => has_levels,
            Op::Gather => has_levels && matches!(dim, Dim::D2 | Dim::Cube),
            Op::Fetch => !storage && dim != Dim::Cube,
            Op::QuerySamples => multisampled,
            Op::QuerySize => true,
            _ => storage,
        }
    }
}

/// Gathering the operands.
impl Translator<'_, '_, '_> {
    /// Starts an access to the image at operand `index`. That of an atomic is a pointer.
    #[inline(never)]
    fn begin_access(&mut self, access: &mut ImageAccess, op: Op, index: u32) -> Result {
        let handle @ [image, sampler] =
            if op == Op::AtomicImage { [self.place_of(index)?; 2] } else { self.handle(index)? };
        let pointer = &self.pointers[image];
        let info = self.types[pointer.ty];
        let is_image = matches!(info.shape, Shape::Image | Shape::SampledImage);
        self.require(is_image && pointer.storage == Storage::Descriptor, "an operand is not an image")?;
        let ImageType { dim, arrayed, multisampled, subpass, .. } = info.image;
        let integer = info.number != Number::Float;
        access.op = if subpass && op == Op::LoadImage { Op::Fetch } else { op };
        access.form = ImageForm { dim, arrayed, multisampled, integer, ..ImageForm::default() };
        (access.ty, access.handle) = (info.image, handle);
        access.flags.set(Flags::COHERENT, info.image.storage && pointer.qualifiers.contains(Qualifiers::COHERENT));
        self.require(access.is_possible(), "an image of this type does not allow this instruction")?;
        let has_sampler = matches!(self.types[self.pointers[sampler].ty].shape, Shape::Sampler | Shape::SampledImage);
        self.require(has_sampler || !access.takes_floats(), "an image is sampled without a sampler")
    }

    /// Reads the coordinates at operand `index`. Returns the component after them, by which a projection divides.
    #[inline(never)]
    fn read_coordinates(&mut self, access: &mut ImageAccess, index: u32, projects: bool) -> Result<Value> {
        let ImageType { dim, arrayed, subpass, .. } = access.ty;
        // A storage cube is read like an array of its faces.
        let is_faces = dim == Dim::Cube && !access.takes_floats();
        let count = if is_faces { 2 } else { dim.coordinates() };
        let has_layer = is_faces || arrayed && access.op != Op::QueryLod;
        self.require(!projects || !arrayed && dim != Dim::Cube, "a cube or an array cannot be projected")?;
        let mut coordinates = self.as_words(index, count + u32::from(has_layer || projects))?;
        if subpass {
            self.require_fragment_stage()?;
            coordinates = Vector::from_fn(2, |axis| {
                let position = self.b.system(SystemValue::FragCoord, axis);
                let pixel = self.b.unary(Op::FToI, position);
                self.b.iadd(pixel, coordinates.at(axis))
            });
        }
        access.set(Place::COORDINATE, count, &coordinates);
        if has_layer {
            access.operands[Place::LAYER] = coordinates.at(count);
        }
        Ok(coordinates.at(count))
    }

    /// Reads the optional operands, whose mask is operand `index`.
    #[inline(never)]
    fn read_image_operands(&mut self, access: &mut ImageAccess, mut index: u32) -> Result {
        let mut rest = self.mask(self.optional_word(index).unwrap_or(0), Mask::all(), "an unknown image operand")?;
        let (op, ImageType { dim, multisampled, .. }) = (access.op, access.ty);
        let count = dim.coordinates();
        let has_offsets = dim != Dim::Cube && dim != Dim::Buffer && matches!(op, Op::Sample | Op::Gather | Op::Fetch);
        let levels = rest & (Mask::BIAS | Mask::LOD | Mask::GRAD);
        self.require(levels.bits().count_ones() <= 1, "an image instruction has two ways to choose a level")?;
        self.require(rest.contains(Mask::SAMPLE) == multisampled, "a sample is given for the wrong kind of image")?;
        while !rest.is_empty() {
            let operand = Mask::from_bits_retain(rest.bits() & rest.bits().wrapping_neg());
            rest -= operand;
            index += 1;
            match operand {
                Mask::BIAS if op == Op::Sample => access.operands[Place::BIAS] = self.as_word(index)?,
                // These have one level.
                Mask::LOD if op == Op::Fetch && (multisampled || dim == Dim::Buffer) => {}
                Mask::LOD if matches!(op, Op::Sample | Op::Fetch) => {
                    access.operands[Place::LOD] = self.as_word(index)?
                }
                Mask::MIN_LOD if op == Op::Sample => access.operands[Place::MIN_LOD] = self.as_word(index)?,
                Mask::SAMPLE => access.operands[Place::SAMPLE] = self.as_word(index)?,
                Mask::GRAD if op == Op::Sample => {
                    access.set(Place::DDX, count, &self.as_words(index, count)?);
                    index += 1;
                    access.set(Place::DDY, count, &self.as_words(index, count)?);
                }
                Mask::CONST_OFFSET | Mask::OFFSET if has_offsets => self.read_offset(access, index)?,
                Mask::CONST_OFFSETS | Mask::OFFSETS if has_offsets && op == Op::Gather => {
                    let offsets = self.operand(index)?;
                    self.require(offsets.len == 8, "a gather needs four offsets")?;
                    access.gather_offsets = Some(offsets);
                }
                Mask::MAKE_TEXEL_AVAILABLE | Mask::MAKE_TEXEL_VISIBLE => {
                    self.check_memory_scope(index)?;
                    access.flags.set(Flags::COHERENT, access.ty.storage);
                }
                Mask::NON_PRIVATE_TEXEL | Mask::VOLATILE_TEXEL => {
                    access.flags.set(Flags::COHERENT, access.ty.storage);
                    index -= 1;
                }
                // The format decides how a texel is extended, and must agree with these.
                Mask::SIGN_EXTEND | Mask::ZERO_EXTEND | Mask::NONTEMPORAL => index -= 1,
                _ => return Err(self.cx.invalid("an image operand does not fit its instruction")),
            }
        }
        Ok(())
    }

    fn read_offset(&mut self, access: &mut ImageAccess, index: u32) -> Result {
        let count = access.ty.dim.coordinates();
        let offset = self.as_words(index, count)?;
        if access.op == Op::Fetch {
            let coordinate = |axis| access.operands[Place::COORDINATE + axis];
            let moved = Vector::from_fn(count, |axis| self.b.iadd(coordinate(axis), offset.at(axis)));
            access.set(Place::COORDINATE, count, &moved);
        } else if offset.iter().any(|&texels| self.b.program.constant(texels) != Some(0)) {
            access.set(Place::OFFSET, count, &offset);
        }
        Ok(())
    }
}

/// The instructions.
impl Translator<'_, '_, '_> {
    #[inline(never)]
    pub(super) fn read_image(&mut self, opcode: Opcode) -> Result {
        use Opcode::*;
        let (op, compares, projects) = match opcode {
            ImageFetch | ImageSparseFetch => (Op::Fetch, false, false),
            ImageRead | ImageSparseRead => (Op::LoadImage, false, false),
            ImageGather | ImageSparseGather => (Op::Gather, false, false),
            ImageDrefGather | ImageSparseDrefGather => (Op::Gather, true, false),
            ImageSampleProjImplicitLod | ImageSampleProjExplicitLod => (Op::Sample, false, true),
            ImageSampleProjDrefImplicitLod | ImageSampleProjDrefExplicitLod => (Op::Sample, true, true),
            ImageSampleDrefImplicitLod | ImageSampleDrefExplicitLod => (Op::Sample, true, false),
            ImageSparseSampleDrefImplicitLod | ImageSparseSampleDrefExplicitLod => (Op::Sample, true, false),
            _ => (Op::Sample, false, false),
        };
        let access = &mut ImageAccess::default();
        self.begin_access(access, op, 2)?;
        access.form.sparse = opcode as u32 >= ImageSparseSampleImplicitLod as u32;
        let divisor = self.read_coordinates(access, 3, projects)?;
        if compares {
            self.require(access.ty.dim != Dim::D3, "a 3D image cannot be compared with")?;
            access.operands[Place::REFERENCE] = self.as_word(4)?;
        } else if op == Op::Gather {
            access.form.gather_component = self.constant(4)?;
            self.require(access.form.gather_component < 4, "a texel has no such component to gather")?;
        }
        if projects {
            for place in [Place::COORDINATE, Place::COORDINATE + 1, Place::COORDINATE + 2, Place::REFERENCE] {
                if access.operands.has(place) {
                    access.operands[place] = self.b.fdiv(access.operands[place], divisor);
                }
            }
        }
        self.read_image_operands(access, if compares || op == Op::Gather { 5 } else { 4 })?;
        if op == Op::Sample
            && !access.operands.has(Place::LOD)
            && !access.operands.has(Place::DDX)
            && !self.has_derivatives()?
        {
            // Zero derivatives choose the lowest level that is allowed, whatever the bias.
            let least = core::mem::take(&mut access.operands[Place::MIN_LOD]);
            access.operands[Place::LOD] = if least.is_some() { least } else { self.b.word(0) };
            access.operands[Place::BIAS] = Value::NONE;
        }
        if access.ty.wide {
            return self.define_wide_texel(access);
        }
        self.define_texel(access, if compares && op == Op::Sample { 1 } else { 4 })
    }

    /// Emits `access`, which gives `available` components, and defines the result. A sparse one starts with the code.
    #[inline(never)]
    fn define_texel(&mut self, access: &mut ImageAccess, available: u32) -> Result {
        let (start, sparse) = (self.scalars.len(), access.form.sparse);
        let wanted = self.value_size(self.result()?.0)?.wrapping_sub(sparse.into());
        self.require(wanted <= available, "a result does not have the size of its type")?;
        if sparse {
            self.scalars.push(self.b.word(0));
        }
        let taken = if access.gather_offsets.is_some() { 1 << 3 } else { (1 << wanted) - 1 };
        for component in 0..wanted {
            // With four offsets, each component is the texel at the base of a gather of its own: the last of the four.
            if let Some(offsets) = access.gather_offsets {
                for axis in 0..2 {
                    let offset = self.scalars[offsets.start + component * 2 + axis];
                    let offset = self.checked(offset, self.type_within(offsets.ty, Domain::Integers)?)?;
                    access.operands[Place::OFFSET + axis] = self.b.resize(offset, Type::Word, true);
                }
            }
            if component == 0 || access.gather_offsets.is_some() {
                self.emit_image(access, taken | u32::from(sparse) << ImageForm::RESIDENCY)?;
                if sparse {
                    self.scalars[start] = self.b.or(self.scalars[start], access.results[ImageForm::RESIDENCY]);
                }
            }
            self.scalars.push(access.results[if access.gather_offsets.is_some() { 3 } else { component }]);
        }
        if self.entry.has_other_widths {
            self.convert_texel(start, sparse)?;
        }
        self.define_pushed(start)
    }

    /// The one 64-bit channel is red, and the others are what a format without them gives.
    #[inline(never)]
    fn define_wide_texel(&mut self, access: &mut ImageAccess) -> Result {
        if access.op == Op::Gather {
            return Err(self.cx.unsupported("a gather from an image of 64-bit integers"));
        }
        let (start, sparse) = (self.scalars.len(), access.form.sparse);
        let wanted = self.value_size(self.result()?.0)?.wrapping_sub(sparse.into());
        self.require(!access.operands.has(Place::REFERENCE), "an image of integers cannot be compared with")?;
        self.emit_image(access, BOTH_WORDS | u32::from(sparse) << ImageForm::RESIDENCY)?;
        if sparse {
            self.scalars.push(access.results[ImageForm::RESIDENCY]);
        }
        let texel = Vector::from_fn(wanted, |channel| match channel {
            0 => self.b.pack(Type::Double, [access.results[0], access.results[1]]),
            _ => self.b.constant(Type::Double, (channel == 3).into()),
        });
        self.scalars.extend_from_slice(&texel);
        self.define_pushed(start)
    }

    /// Gives the words from `start` on the widths that the result declares.
    fn convert_texel(&mut self, mut start: u32, sparse: bool) -> Result {
        let mut ty = self.result()?.0;
        if sparse {
            ty = self.member(&self.types[ty], 1)?.ty;
            start += 1;
        }
        self.convert_words(start..self.scalars.len(), ty);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn write_image(&mut self) -> Result {
        let access = &mut ImageAccess::default();
        self.begin_access(access, Op::StoreImage, 0)?;
        self.read_coordinates(access, 1, false)?;
        let texel = if access.ty.wide {
            let [low, high] = self.b.unpack(self.vector_of(2, Type::Double)?.at(0));
            Vector::from_fn(2, |word| if word == 0 { low } else { high })
        } else {
            self.as_words(2, 1)?
        };
        let zero = self.b.word(0);
        access.set(Place::DATA, 4, &Vector::scalar(zero));
        access.set(Place::DATA, texel.width(), &texel);
        self.read_image_operands(access, 3)?;
        self.emit_image(access, 0)
    }

    #[inline(never)]
    pub(super) fn query_image(&mut self, opcode: Opcode) -> Result {
        let op = match opcode {
            Opcode::ImageQueryLod => Op::QueryLod,
            Opcode::ImageQueryLevels => Op::QueryLevels,
            Opcode::ImageQuerySamples => Op::QuerySamples,
            _ => Op::QuerySize,
        };
        let access = &mut ImageAccess::default();
        self.begin_access(access, op, 2)?;
        access.flags = Flags::empty();
        let ImageType { dim, arrayed, .. } = access.ty;
        let available = match op {
            Op::QuerySize => (if dim == Dim::Cube { 2 } else { dim.coordinates() }) + u32::from(arrayed),
            Op::QueryLod => 2,
            _ => 1,
        };
        if opcode == Opcode::ImageQuerySizeLod {
            access.operands[Place::LOD] = self.as_word(3)?;
        } else if op == Op::QueryLod {
            if !self.has_derivatives()? {
                return self.zero_value();
            }
            self.read_coordinates(access, 3, false)?;
        }
        self.define_texel(access, available)
    }

    /// An atomic operation through the `OpImageTexelPointer` at position `texel`. Returns the old value.
    #[inline(never)]
    pub(super) fn image_atomic(
        &mut self,
        texel: u32,
        atomic: AtomicOp,
        [value, comparand]: [Value; 2],
    ) -> Result<Value> {
        let (resume, access) = (self.inst.at, &mut ImageAccess::default());
        self.seek(texel)?;
        self.begin_access(access, Op::AtomicImage, 2)?;
        self.read_coordinates(access, 3, false)?;
        if access.ty.multisampled {
            access.operands[Place::SAMPLE] = self.as_word(4)?;
        }
        (access.form.atomic, access.form.wide) = (atomic, access.ty.wide);
        self.checked(value, access.form.atomic_type())?;
        if !access.ty.wide {
            (access.operands[Place::DATA], access.operands[Place::DATA + 1]) = (value, comparand);
            self.emit_image(access, 1)?;
            return self.seek(resume).map(|()| access.results[0]);
        }
        for (place, operand) in [(Place::DATA, value), (Place::DATA + 2, comparand)] {
            if operand.is_some() {
                [access.operands[place], access.operands[place + 1]] = self.b.unpack(operand);
            }
        }
        self.emit_image(access, BOTH_WORDS)?;
        self.seek(resume).map(|()| self.b.pack(Type::Double, [access.results[0], access.results[1]]))
    }
}
