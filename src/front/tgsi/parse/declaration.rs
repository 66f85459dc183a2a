//! `DCL` and `IMM`.

use super::keywords::keywords;
use super::{Parser, format};
use crate::api::{MAX_VERTEX_STREAMS, Stage, state_flag};
use crate::arena::{Fixed, Result};
use crate::front::tgsi::decimal::Format;
use crate::front::tgsi::shader::{
    Declaration, DeclarationId, File, MAX_LARGE_FILE, MAX_SMALL_FILE, Register, Semantic, Shader, Target,
};
use crate::ir::{Interpolation, Sampling};

/// What TGSI's ten bits can count.
const MAX_ARRAY_ID: u32 = 1 << 10;

keywords! {
    /// What may follow a declared range, besides a semantic, a target or a format.
    Attribute {
        ARRAY, LOCAL, INVARIANT, STREAM, CONSTANT, LINEAR, PERSPECTIVE, COLOR, CENTER, CENTROID, SAMPLE,
        UNORM, SNORM, SINT, UINT, FLOAT, WR, RAW, ATOMIC, GLOBAL, SHARED, PRIVATE, INPUT,
    }
}

keywords! {
    ImmediateType { FLT32, UINT32, INT32, FLT64, UINT64, INT64 }
}

/// What a declaration says, beyond what lasts in [`Declaration`].
#[derive(Default)]
struct Details {
    array_key: Option<u32>,
    semantic_index: Option<u32>,
    sampling: Sampling,
    shared: bool,
}

impl Parser<'_, '_> {
    #[inline(never)]
    pub(super) fn declaration(&mut self) -> Result {
        let position = self.text.position();
        let file = self.file()?;
        if matches!(file, File::NULL | File::IMM | File::CONSTBUF) {
            return Err(self.text.invalid_at(position, "this register file cannot be declared"));
        }
        let (mut declaration, mut details) = (Declaration { file, ..Declaration::default() }, Details::default());
        let buffer = self.ranges(&mut declaration)?;
        declaration.mask = self.write_mask()?;
        while self.text.eat(b',') {
            self.cx.spend(1)?;
            self.attribute(&mut declaration, &mut details)?;
        }
        self.cx.set_position(position);
        if let Some(interpolation) = &mut declaration.interpolation {
            interpolation.sampling = details.sampling;
        }
        let is_of_sample = matches!(declaration.semantic, Semantic::SAMPLEID | Semantic::SAMPLEPOS);
        self.interface.is_per_sample |=
            self.interface.stage == Stage::Fragment && (is_of_sample || details.sampling == Sampling::Sample);
        match file {
            File::CONST | File::HWATOMIC => return self.declare_in_buffer(buffer, declaration),
            File::IN | File::OUT => self.assign_slots(&mut declaration, details.semantic_index)?,
            File::SV if details.semantic_index.is_none() => return Err(self.text.expected("expected a semantic")),
            File::SV if details.semantic_index != Some(0) => {
                return Err(self.cx.invalid("a system value has no index"));
            }
            File::SV => self.check_system_value(declaration.semantic)?,
            File::SVIEW | File::IMAGE if declaration.target == Target::Unknown => {
                return Err(self.text.expected("expected a texture target"));
            }
            File::MEMORY if !details.shared => return Err(self.cx.unsupported("MEMORY that is not SHARED")),
            File::MEMORY if self.interface.stage != Stage::Compute => {
                return Err(self.cx.invalid("only a compute shader has shared memory"));
            }
            _ => {}
        }
        let id = self.declare(declaration)?;
        details.array_key.map_or(Ok(()), |key| self.declare_array(key, id))
    }

    /// `[first..last]`, after `[buffer]` or a tessellation stage's `[]` if there is one. Returns the buffer.
    fn ranges(&mut self, declaration: &mut Declaration) -> Result<u32> {
        self.text.expect(b'[')?;
        let position = self.text.position();
        if self.text.eat(b']') {
            if !self.has_vertices(declaration.file) {
                return Err(self.text.invalid_at(position, "expected a number"));
            }
            self.text.expect(b'[')?;
            return self.range(declaration).map(|()| 0);
        }
        self.range(declaration)?;
        let (buffer, is_single) = (u32::from(declaration.first), declaration.len() == 1);
        if !(declaration.file.has_buffers() || self.has_vertices(declaration.file)) || !self.text.eat(b'[') {
            return Ok(0);
        }
        if declaration.file.has_buffers() && (buffer >= MAX_SMALL_FILE || !is_single) {
            self.cx.set_position(position);
            return Err(match is_single {
                true => self.cx.over_limit("a buffer's number is too high", MAX_SMALL_FILE),
                false => self.cx.invalid("expected one buffer, not a range"),
            });
        }
        self.range(declaration).map(|()| buffer)
    }

    /// `first]` or `first..last]`.
    #[inline(never)]
    fn range(&mut self, declaration: &mut Declaration) -> Result {
        let is_large = declaration.file == File::TEMP || declaration.file.has_buffers();
        let limit = if is_large { MAX_LARGE_FILE } else { MAX_SMALL_FILE };
        let (position, too_high) = (self.text.position(), "a register's number is too high");
        let first = self.text.unsigned_below(limit, too_high)?;
        let mut last = first;
        if self.text.eat(b'.') {
            self.text.expect(b'.')?;
            last = self.text.unsigned_below(limit, too_high)?;
        }
        if last < first {
            return Err(self.text.invalid_at(position, "the range ends before it starts"));
        }
        (declaration.first, declaration.end) = (first as u16, last as u16 + 1);
        self.text.expect(b']')
    }

    fn attribute(&mut self, declaration: &mut Declaration, details: &mut Details) -> Result {
        let (word, file) = (self.text.peek_word(), declaration.file);
        if matches!(file, File::IN | File::OUT | File::SV)
            && details.semantic_index.is_none()
            && let Some(semantic) = self.text.keyword(Semantic::find)
        {
            (declaration.semantic, details.semantic_index) = (semantic, Some(0));
            if self.text.eat(b'[') {
                details.semantic_index = Some(self.text.unsigned()?);
                self.text.expect(b']')?;
            }
            return Ok(());
        }
        if matches!(file, File::SVIEW | File::IMAGE) && self.image_attribute(declaration) {
            return Ok(());
        }
        use Attribute::*;
        let smooth = Some(Interpolation::default());
        match (file, self.text.keyword(Attribute::find)) {
            (_, Some(ARRAY)) => details.array_key = self.array_key(file)?,
            // Hints and promises, which the code's own accesses make needless.
            (File::TEMP, Some(LOCAL)) | (File::BUFFER, Some(ATOMIC)) | (File::IMAGE, Some(WR)) => {}
            (File::IN | File::OUT, Some(INVARIANT)) => declaration.invariant = file == File::OUT,
            // Mesa's own shaders give outputs an interpolation mode too, to no effect.
            (File::IN | File::OUT, Some(CONSTANT)) => declaration.interpolation = None,
            (File::IN | File::OUT, Some(PERSPECTIVE)) => declaration.interpolation = smooth,
            (File::IN | File::OUT, Some(LINEAR)) => {
                declaration.interpolation = Some(Interpolation { linear: true, ..Interpolation::default() });
            }
            (File::IN | File::OUT, Some(COLOR)) => {
                declaration.interpolation = smooth.filter(|_| !self.state.has(state_flag::FLAT_SHADING));
            }
            (File::IN, Some(CENTER)) => details.sampling = Sampling::Center,
            (File::IN, Some(CENTROID)) => details.sampling = Sampling::Centroid,
            (File::IN, Some(SAMPLE)) => details.sampling = Sampling::Sample,
            (File::SVIEW, Some(UNORM | SNORM | FLOAT)) => {}
            (File::SVIEW, Some(SINT | UINT)) => declaration.integer = true,
            (File::MEMORY, Some(kind @ (GLOBAL | SHARED | PRIVATE | INPUT))) => details.shared = kind == SHARED,
            (File::IMAGE, Some(RAW)) => return Err(self.text.unsupported_at(word.position, "raw images")),
            (File::OUT, Some(STREAM)) => self.streams()?,
            (File::IN, None) if word.starts_with(b"CYLWRAP_") => {
                return Err(self.text.unsupported_at(word.position, "cylindrical wrapping"));
            }
            (_, None) if self.text.starts_line() => return Err(self.text.expected("expected more after the comma")),
            _ => return Err(self.text.invalid_at(word.position, "not a semantic or attribute of this register file")),
        }
        Ok(())
    }

    /// The stream of each component. The request's table says the same of all that are captured.
    fn streams(&mut self) -> Result {
        for opening in *b"(,,," {
            self.text.expect(opening)?;
            self.interface.geometry.has_streams |=
                self.text.unsigned_below(MAX_VERTEX_STREAMS, "too many vertex streams")? != 0;
        }
        self.text.expect(b')')
    }

    /// Takes a target or a format, if one comes next.
    pub(super) fn image_attribute(&mut self, image: &mut Declaration) -> bool {
        let word = self.text.peek_word();
        match Target::find(&word) {
            Some(target) => image.target = target,
            None if word.starts_with(format::PREFIX) => (image.format, image.integer) = format::parse(word),
            None => return false,
        }
        self.text.skip(&word);
        true
    }

    /// Reads `(id)`, and gives the array's place in `arrays`. Id zero names no array, and only three files use theirs.
    pub(super) fn array_key(&mut self, file: File) -> Result<Option<u32>> {
        let id = self.parenthesized(MAX_ARRAY_ID, "an array's id is too high")?;
        Ok((id != 0 && matches!(file, File::TEMP | File::IN | File::OUT)).then_some(id * 4 + file as u32))
    }

    fn declare_array(&mut self, key: u32, id: DeclarationId) -> Result {
        self.arrays.resize(self.arrays.len().max(key + 1), DeclarationId::NONE);
        match core::mem::replace(&mut self.arrays[key], id) {
            DeclarationId::NONE => Ok(()),
            _ => Err(self.cx.invalid("the array id is declared twice")),
        }
    }

    #[inline(never)]
    pub(super) fn add_declaration(&mut self, declaration: Declaration) -> Result<DeclarationId> {
        if self.shader.declarations.next_key().is_none() {
            return Err(self.cx.over_limit("too many declarations", DeclarationId::NONE.0.into()));
        }
        Ok(self.shader.declarations.push(declaration))
    }

    fn declare(&mut self, declaration: Declaration) -> Result<DeclarationId> {
        self.cx.spend(declaration.len() / 4)?;
        let (file, id) = (declaration.file, self.add_declaration(declaration)?);
        let shader = &mut *self.shader;
        let whole = &mut shader.declarations[Shader::whole(file)];
        (whole.file, whole.end) = (file, whole.end.max(declaration.end));
        shader.registers[file].resize(whole.end.into(), Register::default());
        for number in declaration.registers() {
            let earlier = core::mem::replace(&mut shader.registers[file][number].declaration, id);
            if let Some(earlier) = shader.declarations.get(earlier) {
                // Varyings that are packed into one slot are declared one by one. Mesa also declares an element of an
                // array apart from the whole.
                let is_apart = earlier.mask & declaration.mask == 0;
                let is_same_varying = (is_apart || earlier.interpolation == declaration.interpolation)
                    && (earlier.slot_of(number), earlier.semantic)
                        == (declaration.slot_of(number), declaration.semantic);
                if !matches!(file, File::IN | File::OUT) || !is_same_varying {
                    return Err(self.cx.invalid("the register is declared twice"));
                }
                self.has_overlaps = true;
            }
        }
        Ok(id)
    }

    fn declare_in_buffer(&mut self, buffer: u32, declaration: Declaration) -> Result {
        if let Some(register) = self.shader.register(declaration.file, buffer) {
            let known = &mut self.shader.declarations[register.declaration];
            (known.first, known.end) = (known.first.min(declaration.first), known.end.max(declaration.end));
            return Ok(());
        }
        let id = self.add_declaration(declaration)?;
        let buffers = &mut self.shader.registers[declaration.file];
        buffers.resize(buffers.len().max(buffer + 1), Register::default());
        buffers[buffer].declaration = id;
        Ok(())
    }

    #[inline(never)]
    pub(super) fn immediate(&mut self) -> Result {
        let number = self.shader.immediates.len();
        if number >= MAX_LARGE_FILE {
            return Err(self.cx.over_limit("too many immediates", MAX_LARGE_FILE));
        }
        if self.text.eat(b'[') {
            let position = self.text.position();
            if self.text.unsigned()? != number {
                return Err(self.text.invalid_at(position, "immediates must be numbered in order, from 0"));
            }
            self.text.expect(b']')?;
        }
        let (format, is_float) = match self.text.keyword(ImmediateType::find) {
            Some(ImmediateType::FLT32) => (&Format::SINGLE, true),
            Some(ImmediateType::FLT64) => (&Format::DOUBLE, true),
            Some(ImmediateType::UINT32 | ImmediateType::INT32) => (&Format::SINGLE, false),
            Some(ImmediateType::UINT64 | ImmediateType::INT64) => (&Format::DOUBLE, false),
            None => return Err(self.text.expected("expected FLT32, UINT32, INT32, FLT64, UINT64 or INT64")),
        };
        self.text.expect(b'{')?;
        let (mut words, mut count) = (Fixed([0; 4]), 0);
        while count == 0 || count < 4 && self.text.eat(b',') {
            let bits = if is_float { self.text.float(format)? } else { self.text.integer(format.bits)? };
            words[count] = bits as u32;
            if format.bits == u64::BITS {
                words[count + 1] = (bits >> u32::BITS) as u32;
            }
            count += format.bits / u32::BITS;
        }
        self.shader.immediates.push(words);
        let whole = &mut self.shader.declarations[Shader::whole(File::IMM)];
        (whole.file, whole.end, whole.mask) = (File::IMM, number as u16 + 1, 0b1111);
        self.text.expect(b'}')
    }
}
