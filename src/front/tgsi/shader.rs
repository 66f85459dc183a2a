//! A parsed shader. It holds only what is legal: each register is declared, each operand suits its place, and each
//! construct is closed.

use super::keywords::keywords;
use super::opcodes::Opcode;
use crate::arena::{Boxed, Context, Fixed, Key, Position, Result, Table, Vec};
use crate::ir::{Dim, Extras, ImageForm, Interpolation, TexelFormat};
use core::ops::Range;

keywords! {
    /// The register files. Those after `MEMORY` have no registers of their own.
    File {
        NULL, TEMP, IN, OUT, ADDR, IMM, SV, CONST, SAMP, SVIEW, BUFFER, IMAGE, HWATOMIC, MEMORY, CONSTBUF, RES, PRED,
    }
}

const FILES: usize = File::MEMORY as usize + 1;
/// The registers of TEMP, of IMM, and of one buffer of constants or counters.
pub const MAX_LARGE_FILE: u32 = 1 << 14;
/// The registers of any other file, and such buffers.
pub const MAX_SMALL_FILE: u32 = 128;

impl File {
    /// Whether its registers are written `[buffer][number]`.
    pub fn has_buffers(self) -> bool {
        matches!(self, File::CONST | File::HWATOMIC)
    }
}

keywords! {
    Semantic {
        GENERIC, POSITION, COLOR, BCOLOR, FOG, PSIZE, NORMAL, FACE, EDGEFLAG, PRIM_ID, INSTANCEID, VERTEXID, STENCIL,
        CLIPDIST, CULLDIST, CLIPVERTEX, GRID_SIZE, BLOCK_ID, BLOCK_SIZE, THREAD_ID, TEXCOORD, PCOORD, VIEWPORT_INDEX,
        LAYER, SAMPLEID, SAMPLEPOS, SAMPLEMASK, INVOCATIONID, VERTEXID_NOBASE, BASEVERTEX, PATCH, TESSCOORD, TESSOUTER,
        TESSINNER, VERTICESIN, HELPER_INVOCATION, BASEINSTANCE, DRAWID, WORK_DIM, SUBGROUP_SIZE, SUBGROUP_INVOCATION,
        SUBGROUP_EQ_MASK, SUBGROUP_GE_MASK, SUBGROUP_GT_MASK, SUBGROUP_LE_MASK, SUBGROUP_LT_MASK, CS_USER_DATA_AMD,
        VIEWPORT_MASK,
    }
}

keywords! {
    /// The shape of a texture or an image.
    Target {
        Unknown = "UNKNOWN", Buffer = "BUFFER", D1 = "1D", D2 = "2D", D3 = "3D", Cube = "CUBE", Rect = "RECT",
        D1Array = "1D_ARRAY", D2Array = "2D_ARRAY", CubeArray = "CUBEARRAY",
        D2Msaa = "2D_MSAA", D2ArrayMsaa = "2D_ARRAY_MSAA",
        Shadow1d = "SHADOW1D", Shadow2d = "SHADOW2D", ShadowRect = "SHADOWRECT", ShadowCube = "SHADOWCUBE",
        Shadow1dArray = "SHADOW1D_ARRAY", Shadow2dArray = "SHADOW2D_ARRAY", ShadowCubeArray = "SHADOWCUBEARRAY",
    }
}

impl Target {
    pub fn dim(self) -> Dim {
        use Target::*;
        match self {
            Buffer => Dim::Buffer,
            D1 | D1Array | Shadow1d | Shadow1dArray => Dim::D1,
            D3 => Dim::D3,
            Cube | CubeArray | ShadowCube | ShadowCubeArray => Dim::Cube,
            _ => Dim::D2,
        }
    }

    pub fn is_arrayed(self) -> bool {
        use Target::*;
        matches!(self, D1Array | D2Array | CubeArray | D2ArrayMsaa | Shadow1dArray | Shadow2dArray | ShadowCubeArray)
    }

    pub fn is_shadow(self) -> bool {
        self as u8 >= Target::Shadow1d as u8
    }

    pub fn is_multisampled(self) -> bool {
        matches!(self, Target::D2Msaa | Target::D2ArrayMsaa)
    }

    pub fn is_rect(self) -> bool {
        matches!(self, Target::Rect | Target::ShadowRect)
    }

    /// How many numbers its size has.
    pub fn size_count(self) -> u32 {
        (if self.dim() == Dim::Cube { 2 } else { self.dim().coordinates() }) + u32::from(self.is_arrayed())
    }

    pub fn form(self) -> ImageForm {
        let (dim, arrayed, multisampled) = (self.dim(), self.is_arrayed(), self.is_multisampled());
        ImageForm { dim, arrayed, multisampled, ..ImageForm::default() }
    }

    pub fn has_levels(self) -> bool {
        self != Target::Buffer && !self.is_multisampled()
    }
}

crate::key! {
    DeclarationId(u16)
}

crate::key! {
    /// A TEMP, OUT or ADDR register that the code names directly. They are numbered in order of appearance.
    CellId(u16)
}

impl Key for File {
    fn from_index(_: u32) -> Self {
        File::NULL
    }

    fn index(self) -> u32 {
        self as u32
    }
}

/// A range of registers. For CONST and HWATOMIC, it spans all that is declared of one buffer.
#[derive(Clone, Copy, Default)]
pub struct Declaration {
    pub file: File,
    pub first: u16,
    pub end: u16,
    /// The components in use.
    pub mask: u8,
    /// An indirect access reaches the range.
    pub indexed: bool,
    pub semantic: Semantic,
    pub invariant: bool,
    /// For an input or output: the slot of the first register.
    pub slot: u8,
    /// For a fragment input that is not flat.
    pub interpolation: Option<Interpolation>,
    pub target: Target,
    /// The texels are integers.
    pub integer: bool,
    pub format: TexelFormat,
}

impl Declaration {
    pub fn len(&self) -> u32 {
        u32::from(self.end.wrapping_sub(self.first))
    }

    pub fn registers(&self) -> Range<u32> {
        self.first.into()..self.end.into()
    }

    pub fn slot_of(&self, register: u32) -> u32 {
        u32::from(self.slot).wrapping_add(register).wrapping_sub(self.first.into())
    }

    /// In a tessellation stage: whether there is one for the whole patch, not one a vertex.
    pub fn is_per_patch(&self) -> bool {
        matches!(self.semantic, Semantic::PATCH | Semantic::TESSOUTER | Semantic::TESSINNER | Semantic::PRIM_ID)
    }
}

#[derive(Clone, Copy, Default)]
pub struct Register {
    pub declaration: DeclarationId,
    pub cell: CellId,
}

crate::key! {
    IndirectId(u32)
}

/// In `FILE[dimension][index]`, the registers that are added to each. An absent one is in the NULL file.
#[derive(Clone, Copy, Default)]
pub struct Indirect {
    pub dimension: Operand,
    pub index: Operand,
}

#[derive(Clone, Copy, Default)]
pub struct Operand {
    pub file: File,
    /// Two bits a channel.
    pub swizzle: u8,
    pub negate: bool,
    pub absolute: bool,
    /// The buffer, or the vertex.
    pub dimension: i16,
    pub index: i16,
    /// What the operand may reach.
    pub declaration: DeclarationId,
    pub cell: CellId,
    pub indirect: IndirectId,
}

const _: () = assert!(size_of::<Operand>() == 16);

impl Operand {
    pub const IDENTITY: u8 = 0b11_10_01_00;

    /// The component that `channel` reads.
    pub fn component(&self, channel: u32) -> u32 {
        u32::from(self.swizzle) >> (channel % 4 * 2) & 3
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Saturate {
    #[default]
    No,
    /// To 0..=1.
    Unsigned,
    /// To -1..=1.
    Signed,
}

#[derive(Clone, Copy, Default)]
pub struct Instruction {
    pub opcode: Opcode,
    pub mask: u8,
    pub saturate: Saturate,
    pub precise: bool,
    pub coherent: bool,
    pub target: Target,
    /// How many texel offsets follow the sources.
    pub offsets: u8,
    /// For BGNLOOP, SWITCH and BGNSUB: a CONT, BRK or RET skips part of the body.
    pub left_early: bool,
    /// Where the sources start among the operands. A destination is just before them.
    pub sources: u32,
    /// The target of a CAL, the end of a subroutine, or the next label of a SWITCH.
    pub link: u32,
    pub line: u32,
    pub column: u32,
}

impl Instruction {
    pub fn position(&self) -> Position {
        Position { word: 0, line: self.line, column: self.column }
    }

    pub fn writes(&self, channel: u32) -> bool {
        self.mask >> (channel % 4) & 1 != 0
    }
}

/// What properties, and the shader as a whole, say about its translation.
#[derive(Clone, Copy, Default)]
pub struct Properties {
    pub lower_left_origin: bool,
    pub integer_pixel_center: bool,
    pub broadcast_color: bool,
    pub prohibit_clip_planes: bool,
    pub legacy_math: bool,
    /// NUM_CLIPDIST_ENABLED or NUM_CULLDIST_ENABLED is given.
    pub counts_distances: bool,
    pub has_calls: bool,
    /// A RET skips part of the main program.
    pub returns_early: bool,
}

pub struct Shader<'a> {
    /// The first few stand for whole files; see [`Shader::whole`].
    pub declarations: Table<'a, DeclarationId, Declaration>,
    /// By file and number. For CONST and HWATOMIC the number is that of a buffer.
    pub registers: Boxed<'a, Fixed<Vec<'a, Register>, FILES>>,
    pub immediates: Vec<'a, Fixed<u32, 4>>,
    pub instructions: Vec<'a, Instruction>,
    pub operands: Vec<'a, Operand>,
    pub indirects: Table<'a, IndirectId, Indirect>,
    /// For each cell, the number of the instruction after the last one that reads it.
    pub reads_end: Table<'a, CellId, u32>,
    pub properties: Properties,
    /// What properties and declarations ask of the chip, and where.
    pub extras: Vec<'a, (Extras, Position)>,
}

impl<'a> Shader<'a> {
    pub fn new(cx: &'a Context<'a>) -> Result<Boxed<'a, Self>> {
        let registers = Boxed::new(cx, || Fixed(core::array::from_fn(|_| Vec::new(cx))))?;
        Boxed::new(cx, || Self {
            declarations: Table::filled(cx, FILES as u32, Declaration::default()),
            registers,
            immediates: Vec::new(cx),
            instructions: Vec::new(cx),
            operands: Vec::new(cx),
            indirects: Table::new(cx),
            reads_end: Table::new(cx),
            properties: Properties::default(),
            extras: Vec::new(cx),
        })
    }

    /// The range of all the registers of `file`, which an indirect access with no array id may reach.
    pub fn whole(file: File) -> DeclarationId {
        DeclarationId(file as u16)
    }

    /// Those that the text has.
    pub fn written_declarations(&self) -> &[Declaration] {
        self.declarations.slice(FILES as u32..self.declarations.len())
    }

    pub fn register(&self, file: File, number: u32) -> Option<Register> {
        self.registers[file].get(number).copied().filter(|register| register.declaration.is_some())
    }

    /// Of a register that is declared.
    pub fn declaration_of(&self, file: File, number: u32) -> &Declaration {
        &self.declarations[self.registers[file][number].declaration]
    }

    /// Register `number`, and the unbroken run of declared registers around it that `belong`.
    pub fn run_around(&self, file: File, number: u32, belong: impl Fn(u32, &Declaration) -> bool) -> Range<u32> {
        let joins = |other| self.register(file, other).is_some() && belong(other, self.declaration_of(file, other));
        let first = (0..number).rev().take_while(|&other| joins(other)).last().unwrap_or(number);
        let last = (number + 1..MAX_LARGE_FILE).take_while(|&other| joins(other)).last().unwrap_or(number);
        first..last + 1
    }

    /// NOP outside the program.
    pub fn opcode_at(&self, at: u32) -> Opcode {
        self.instructions.get(at).map_or(Opcode::NOP, |instruction| instruction.opcode)
    }

    /// Whether the jump at `at` lands where control would go anyway. The end of a case counts as such a place.
    pub fn is_idle_jump(&self, at: u32) -> bool {
        use Opcode::*;
        matches!(
            (self.opcode_at(at), self.opcode_at(at + 1)),
            (RET, END | ENDSUB) | (CONT, ENDLOOP) | (BRK, CASE | DEFAULT | ENDSWITCH)
        )
    }
}
