//! What builder calls take and give. C shares these numbers, so a new name goes at the end of its list.

/// What a builder call gave: one to four numbers or booleans, or a place that holds them. It serves from its call to the
/// end of the arm or loop that the call stands in, and only in its own record.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Value {
    /// The number of the call, from 1. An error gives such a number as its line.
    pub call: u32,
    /// A hash of the record up to that call.
    pub check: u32,
}

/// The size of a number. Floats and integers share the types: the operation says how to read one. No float has 8 bits.
///
/// Added to the `width` of memory, a type gives elements of such numbers in place of words.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// A word.
    Bits32 = 0,
    Bits8 = 0x100,
    Bits16 = 0x200,
    Bits64 = 0x300,
}

impl Type {
    /// The `width` of memory whose elements are `components` numbers of this type, from one to four.
    pub const fn times(self, components: u32) -> u32 {
        (self as u32).saturating_add(components)
    }
}

/// Arithmetic, component by component. An operand of one component stands for as many as the others have.
///
/// The operands have one [`Type`], which is the result's too. But shift counts, bit offsets and bit widths are words,
/// which are taken modulo the type's bits, and the conversions, the bit count and the searches give words. Integers wrap.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Fadd,
    Fsub,
    Fmul,
    Fdiv,
    /// The product of the first two, plus the third.
    Fmad,
    Fmin,
    Fmax,
    Fneg,
    Fabs,
    /// Clamps to the range from 0 to 1.
    Saturate,
    Floor,
    Ceil,
    Trunc,
    RoundEven,
    Fract,
    Rsqrt,
    Sqrt,
    /// These four are not for 64 bits.
    Exp2,
    Log2,
    /// Of radians, as is the cosine.
    Sin,
    Cos,
    /// The comparisons give booleans: less, greater or equal, equal, and not equal.
    Flt,
    Fge,
    Feq,
    Fne,
    /// Toward zero and saturating, as is the unsigned conversion.
    FloatToInt,
    FloatToUint,
    IntToFloat,
    UintToFloat,
    /// A 16-bit float is in the low half of a word.
    FloatToHalf,
    HalfToFloat,
    Iadd,
    Isub,
    Imul,
    /// The high half of the product.
    UmulHigh,
    ImulHigh,
    /// Division by zero gives all ones, as does the remainder.
    Udiv,
    Urem,
    /// Toward zero. The remainder has the sign of the dividend.
    Idiv,
    Irem,
    Iabs,
    Imin,
    Imax,
    Umin,
    Umax,
    Shl,
    Ushr,
    Ishr,
    /// Of a number, an offset and a width: those bits, extended with zeros or with the sign.
    UbitField,
    IbitField,
    BitCount,
    BitReverse,
    /// The number of the lowest or the highest bit that is set, or else all ones.
    FindLsb,
    FindMsb,
    Ieq,
    Ine,
    Ilt,
    Ige,
    Ult,
    Uge,
    /// These four take numbers or booleans.
    And,
    Or,
    Xor,
    Not,
    /// The second operand where the first, a boolean, holds; elsewhere the third.
    Select,
    /// The change from one pixel to the next, in a fragment shader. Not for 64 bits.
    Ddx,
    Ddy,
    /// Of three words: the dot product of the four bytes of the first two, plus the third.
    Udot4,
    Idot4,
    /// The first operand is signed, and the second is not.
    MixedDot4,
    /// The sum saturates.
    Udot4Sat,
    Idot4Sat,
    /// Likewise, of the two halves of the first two.
    Udot2,
    Idot2,
    MixedDot2,
    /// Whether a boolean holds in any, or in all, of the subgroup's active lanes.
    Any,
    All,
    /// The operand in the lowest active lane.
    ReadFirst,
}

/// How a value becomes one of another [`Type`].
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    /// An integer's low bits, or the integer extended with zeros or with its sign.
    UintToUint,
    IntToInt,
    /// To the nearest.
    FloatToFloat,
    /// Toward zero. A word saturates; in another type, a number that does not fit gives any value.
    FloatToInt,
    FloatToUint,
    IntToFloat,
    UintToFloat,
    /// The same bits in more or fewer components, the lowest first: a word as four bytes, or two words as 64 bits.
    Bitcast,
}

/// Which lane of its cluster each lane reads.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shuffle {
    /// The one that the operand names.
    Index,
    /// The same, but faster: all lanes must name the same one.
    Broadcast,
    /// The one whose number differs in the operand's bits.
    Xor,
    /// The one so many further on, going round.
    Rotate,
}

/// What an atomic operation stores.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtomicOp {
    Add,
    Imin,
    Imax,
    Umin,
    Umax,
    And,
    Or,
    Xor,
    Exchange,
    Fadd,
    Fmin,
    Fmax,
}

/// What the hardware or the driver tells an invocation about itself.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SystemValue {
    /// Compute, three words each: the invocation in the grid and in its workgroup, that workgroup, and their number.
    GlobalId,
    LocalId,
    GroupId,
    GroupCount,
    /// Vertex, one word each, with the draw's base added.
    VertexIndex,
    InstanceIndex,
    /// Fragment, four floats: x and y from the top left with centres at halves, z, and 1/w.
    FragCoord,
    /// Fragment, a boolean.
    FrontFacing,
    /// Fragment, one word. The shader then runs once a sample.
    SampleId,
    /// Any stage, one word each: the invocation's number in its subgroup, and the lanes that a subgroup has.
    LaneId,
    SubgroupSize,
}

/// How a fragment input varies across its primitive.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    /// With perspective, at the pixel's centre.
    Smooth,
    /// Not at all. Integers need this.
    Flat,
    /// Without perspective.
    Linear,
    /// With perspective, at a covered point of the pixel.
    Centroid,
}

/// The shape of an image. A layer is the last coordinate.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Image1d,
    Image2d,
    Image3d,
    Image2dArray,
    /// Only a texture, which is sampled by a direction.
    Cube,
    /// Only a texture, which is fetched from.
    Multisampled,
    /// A uniform or storage texel buffer.
    TexelBuffer,
}
