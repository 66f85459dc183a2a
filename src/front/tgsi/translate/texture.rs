//! The texture opcodes. TEX and its kin pack their arguments into the free channels of the coordinate, and name a
//! sampler that stands for a view too. SAMPLE and its kin have an operand for each.

use super::{Channels, Translator};
use crate::api::{ResourceKind, Stage};
use crate::arena::{Failed, Fixed, Result};
use crate::front::tgsi::opcodes::Opcode::*;
use crate::front::tgsi::opcodes::{Form, Role};
use crate::front::tgsi::shader::{File, Operand, Target};
use crate::ir::{Dim, ImageForm, ImageOperands as Place, Op, ResourceId, Value};

const Z: u32 = 2;
const W: u32 = 3;

/// An image instruction in the making.
struct Lookup {
    texture: ResourceId,
    target: Target,
    form: ImageForm,
    operands: Place,
    /// The operands that name the two. They are one and the same for TEX and its kin.
    view: Operand,
    sampler: Operand,
}

impl Translator<'_, '_, '_> {
    #[inline(never)]
    pub(super) fn texture(&mut self) -> Result<Channels> {
        // Borrowed where it lies, since `?` would put a second copy in the frame.
        let Ok(lookup) = &mut self.begin_lookup() else { return Err(Failed) };
        let result = match self.instruction.opcode {
            TXQ | TXQ_LZ | SVIEWINFO => return Ok(self.size(lookup)),
            TXQS | SAMPLE_INFO => {
                let count = match lookup.target.is_multisampled() {
                    true => self.query_count(lookup, Op::QuerySamples),
                    false => self.b.word(1),
                };
                let zero = self.b.word(0);
                Fixed([count, zero, zero, zero])
            }
            TXF | TXF_LZ | SAMPLE_I | SAMPLE_I_MS => self.fetch(lookup)?,
            _ => self.filter(lookup)?,
        };
        let is_swizzled = lookup.view.file == File::SVIEW;
        Ok(if is_swizzled { Fixed([0, 1, 2, 3].map(|channel| result[lookup.view.component(channel)])) } else { result })
    }

    fn operand_with(&self, role: Role) -> Option<Operand> {
        let source = self.instruction.opcode.signature().sources.iter().position(|&other| other == role)?;
        Some(self.operand(source as u32))
    }

    #[inline(never)]
    fn begin_lookup(&mut self) -> Result<Lookup> {
        let sampler = self.operand_with(Role::Sampler).unwrap_or_default();
        let view = self.operand_with(Role::View).unwrap_or(sampler);
        // TEX and its kin may do without a declaration of the view.
        let register = self.shader.register(File::SVIEW, view.index as u32).unwrap_or_default();
        let declared = self.shader.declarations.get(register.declaration).copied().unwrap_or_default();
        let is_named = self.instruction.opcode.signature().form == Form::Texture;
        let target = if is_named { self.instruction.target } else { declared.target };
        if target == Target::Unknown {
            return Err(self.cx.invalid("the texture's target is unknown"));
        }
        let is_query = matches!(self.instruction.opcode, TXQ | TXQ_LZ | TXQS | LODQ | SVIEWINFO | SAMPLE_INFO | LOD);
        if self.instruction.offsets != 0 && (is_query || target.dim() == Dim::Cube) {
            return Err(self.cx.invalid("a query or a cube takes no texel offset"));
        }
        let kind = if target == Target::Buffer { ResourceKind::UniformTexelBuffer } else { ResourceKind::Texture };
        let (texture, mut operands) = (self.descriptor(&view, kind), Place::default());
        operands[Place::IMAGE] = texture.element;
        let form = ImageForm { integer: declared.integer, ..target.form() };
        Ok(Lookup { texture: texture.resource, target, form, operands, view, sampler })
    }

    #[inline(never)]
    fn run(&mut self, lookup: &Lookup, op: Op) -> Value {
        self.b.image(op, lookup.texture, lookup.form, &lookup.operands)
    }

    /// The results of `instruction` that a written channel takes.
    #[inline(never)]
    fn texel(&mut self, lookup: &Lookup, instruction: Value) -> Channels {
        let (mut texel, current) = (Channels::default(), self.instruction);
        for channel in (0..4).filter(|&channel| current.writes(channel)) {
            let component = if lookup.view.file == File::SVIEW { lookup.view.component(channel) } else { channel };
            texel[component] = self.b.extract(instruction, component);
        }
        texel
    }

    /// A query that takes nothing but the texture, and the level for a size.
    #[inline(never)]
    fn query_texture(&mut self, lookup: &Lookup, op: Op, level: Value) -> Value {
        let mut operands = Place::default();
        (operands[Place::IMAGE], operands[Place::LOD]) = (lookup.operands[Place::IMAGE], level);
        self.b.image(op, lookup.texture, ImageForm { integer: lookup.form.integer, ..lookup.target.form() }, &operands)
    }

    #[inline(never)]
    fn query_count(&mut self, lookup: &Lookup, op: Op) -> Value {
        let query = self.query_texture(lookup, op, Value::NONE);
        self.b.extract(query, 0)
    }

    #[inline(never)]
    fn size(&mut self, lookup: &Lookup) -> Channels {
        let level = match lookup.target.has_levels() {
            true if self.instruction.opcode == TXQ_LZ || lookup.target.is_rect() => self.b.word(0),
            true => self.source(0, 0),
            false => Value::NONE,
        };
        self.channels(|this, channel| match channel {
            W if level.is_some() => this.query_count(lookup, Op::QueryLevels),
            _ if channel < lookup.target.size_count() => {
                let size = this.query_texture(lookup, Op::QuerySize, level);
                this.b.extract(size, channel)
            }
            _ => this.b.word(u32::from(channel == W)),
        })
    }

    #[inline(never)]
    fn read_coordinates(&mut self, lookup: &mut Lookup) {
        let axes = lookup.form.dim.coordinates();
        self.read_vector(lookup, Place::COORDINATE, 0);
        if lookup.form.arrayed {
            lookup.operands[Place::LAYER] = self.source(0, axes);
        }
    }

    /// A channel of `source` for each axis, to the places from `first` on.
    #[inline(never)]
    fn read_vector(&mut self, lookup: &mut Lookup, first: u32, source: u32) {
        for axis in 0..lookup.form.dim.coordinates() {
            lookup.operands[first + axis] = self.source(source, axis);
        }
    }

    /// Offset number `which`, if the instruction has offsets.
    #[inline(never)]
    fn read_offset(&mut self, lookup: &mut Lookup, which: u32) {
        if self.instruction.offsets != 0 {
            self.read_vector(lookup, Place::OFFSET, self.instruction.opcode.signature().source_count() + which);
        }
    }

    fn fetch(&mut self, lookup: &mut Lookup) -> Result<Channels> {
        if lookup.form.dim == Dim::Cube {
            return Err(self.cx.invalid("texels cannot be fetched from a cube"));
        }
        self.read_coordinates(lookup);
        self.read_offset(lookup, 0);
        for axis in 0..3 {
            let offset = core::mem::take(&mut lookup.operands[Place::OFFSET + axis]);
            if offset.is_some() {
                lookup.operands[Place::COORDINATE + axis] =
                    self.b.iadd(lookup.operands[Place::COORDINATE + axis], offset);
            }
        }
        let level_or_sample = match self.instruction.opcode {
            SAMPLE_I_MS if lookup.form.multisampled => self.source(2, 0),
            TXF | SAMPLE_I if !lookup.target.is_rect() => self.source(0, W),
            _ => self.b.word(0),
        };
        if lookup.form.dim != Dim::Buffer {
            lookup.operands[if lookup.form.multisampled { Place::SAMPLE } else { Place::LOD }] = level_or_sample;
        }
        let texel = self.run(lookup, Op::Fetch);
        Ok(self.texel(lookup, texel))
    }

    /// All that goes through a sampler.
    fn filter(&mut self, lookup: &mut Lookup) -> Result<Channels> {
        if !lookup.target.has_levels() {
            return Err(self.cx.invalid("a buffer or a multisampled texture cannot be filtered"));
        }
        let sampler = self.descriptor(&lookup.sampler, ResourceKind::Sampler);
        (lookup.form.sampler, lookup.operands[Place::SAMPLER]) = (sampler.resource, sampler.element);
        self.read_coordinates(lookup);
        self.read_reference(lookup)?;
        self.read_level(lookup)?;
        self.normalize(lookup);
        match self.instruction.opcode {
            TG4 | GATHER4 => return self.gather(lookup),
            LODQ | LOD => {
                lookup.operands[Place::LAYER] = Value::NONE;
                let (levels, zero) = (self.run(lookup, Op::QueryLod), self.b.word(0));
                return Ok(Fixed([self.b.extract(levels, 0), self.b.extract(levels, 1), zero, zero]));
            }
            _ => self.read_offset(lookup, 0),
        }
        let texel = self.run(lookup, Op::Sample);
        if !lookup.operands.has(Place::REFERENCE) {
            return Ok(self.texel(lookup, texel));
        }
        let passed = self.b.extract(texel, 0);
        Ok(Fixed([passed, passed, passed, self.b.float(1.0)]))
    }

    fn read_reference(&mut self, lookup: &mut Lookup) -> Result {
        let used = lookup.form.dim.coordinates() + u32::from(lookup.form.arrayed);
        let (source, channel) = match (self.instruction.opcode, used) {
            (SAMPLE_C | SAMPLE_C_LZ, _) => (3, 0),
            _ if self.instruction.opcode.signature().form == Form::View => return Ok(()),
            (opcode, _) if opcode == LODQ || !lookup.target.is_shadow() => return Ok(()),
            (_, ..4) => (0, used.max(Z)),
            (TEX2 | TG4 | TXB2 | TXL2, _) => (1, 0),
            _ => return Err(self.cx.invalid("this opcode has no room for a shadow cube array's reference")),
        };
        lookup.operands[Place::REFERENCE] = self.source(source, channel);
        Ok(())
    }

    fn read_level(&mut self, lookup: &mut Lookup) -> Result {
        let used =
            lookup.form.dim.coordinates() + u32::from(lookup.form.arrayed) + u32::from(lookup.target.is_shadow());
        let (mut place, mut value) = match self.instruction.opcode {
            TXB | TXL | TXP if used > W => {
                return Err(self.cx.invalid("this target leaves no room in w for the opcode"));
            }
            TXB => (Place::BIAS, self.source(0, W)),
            TXL => (Place::LOD, self.source(0, W)),
            // Mesa puts the level after a shadow cube array's reference, though its manual has it before.
            TXB2 => (Place::BIAS, self.source(1, used.saturating_sub(4))),
            TXL2 => (Place::LOD, self.source(1, used.saturating_sub(4))),
            SAMPLE_B => (Place::BIAS, self.source(3, 0)),
            SAMPLE_L => (Place::LOD, self.source(3, 0)),
            TEX_LZ | SAMPLE_C_LZ => (Place::LOD, self.b.float(0.0)),
            opcode @ (TXD | SAMPLE_D) => {
                let first = if opcode == TXD { 1 } else { 3 };
                self.read_vector(lookup, Place::DDX, first);
                self.read_vector(lookup, Place::DDY, first + 1);
                return Ok(());
            }
            TG4 | GATHER4 => return Ok(()),
            _ => (Place::BIAS, Value::NONE),
        };
        // The other stages have no derivatives, and start from the base level.
        if self.b.interface.stage != Stage::Fragment {
            (place, value) = (Place::LOD, if value.is_some() { value } else { self.b.float(0.0) });
        }
        lookup.operands[place] = value;
        Ok(())
    }

    /// Divides by w for TXP, and by the size for a rectangle, whose coordinates count texels.
    fn normalize(&mut self, lookup: &mut Lookup) {
        if self.instruction.opcode == TXP {
            let w = self.source(0, W);
            self.divide(
                lookup,
                &[Place::COORDINATE, Place::COORDINATE + 1, Place::COORDINATE + 2, Place::REFERENCE],
                w,
            );
        }
        if lookup.target.is_rect() {
            let base_level = self.b.word(0);
            let size = self.query_texture(lookup, Op::QuerySize, base_level);
            for axis in 0..2 {
                let texels = self.b.extract(size, axis);
                let extent = self.b.unary(Op::UToF, texels);
                self.divide(lookup, &[Place::COORDINATE + axis, Place::DDX + axis, Place::DDY + axis], extent);
            }
        }
    }

    #[inline(never)]
    fn divide(&mut self, lookup: &mut Lookup, places: &[u32], divisor: Value) {
        for &place in places {
            if lookup.operands.has(place) {
                lookup.operands[place] = self.b.fdiv(lookup.operands[place], divisor);
            }
        }
    }

    fn gather(&mut self, lookup: &mut Lookup) -> Result<Channels> {
        if !matches!(lookup.form.dim, Dim::D2 | Dim::Cube) {
            return Err(self.cx.invalid("only 2D and cube textures can be gathered"));
        }
        lookup.form.gather_component = if lookup.operands.has(Place::REFERENCE) {
            0
        } else if self.instruction.opcode == GATHER4 || self.operand(1).file == File::NULL {
            lookup.sampler.component(0)
        } else {
            let component = self.source(1, 0);
            let component = self.b.program.constant(component).filter(|&component| component < 4);
            component.ok_or_else(|| self.cx.invalid("the component to gather must be a constant from 0 to 3"))?
        };
        if self.instruction.offsets <= 1 {
            self.read_offset(lookup, 0);
            let texels = self.run(lookup, Op::Gather);
            return Ok(self.texel(lookup, texels));
        }
        // With an offset each, the texels come from four gathers. The last result of one is the texel at its offset.
        Ok(Fixed([0, 1, 2, 3].map(|which| {
            self.read_offset(lookup, which);
            let texels = self.run(lookup, Op::Gather);
            self.b.extract(texels, W)
        })))
    }
}
