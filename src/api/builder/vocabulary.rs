//! What builder calls take and give. C shares these numbers, so a new name goes at the end of its list.

/// What a builder call gave: one to four words or booleans, or a place that holds them. It serves from its call to the
/// end of the arm or loop that the call stands in, and only in its own record.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Value {
    /// The number of the call, from 1. An error gives such a number as its line.
    pub call: u32,
    /// A hash of the record up to that call.
    pub check: u32,
}

/// Arithmetic, component by component. An operand of one component stands for as many as the others have.
///
/// Floats and integers are both words: the operation says how to read one. Integers wrap, and shift counts, bit offsets
/// and bit widths are taken modulo 32.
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
    /// The high word of the product.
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
    /// Of a word, an offset and a width: those bits, extended with zeros or with the sign.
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
    /// These four take words or booleans.
    And,
    Or,
    Xor,
    Not,
    /// The second operand where the first, a boolean, holds; elsewhere the third.
    Select,
    /// The change from one pixel to the next, in a fragment shader.
    Ddx,
    Ddy,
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
