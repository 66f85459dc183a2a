//! The calls from which version 1 of the library wrote the records in this folder. Do not change them.

use super::{AtomicOp, Builder, Interpolation, Op, Shape, SystemValue};

/// Four invocations each sum the words before their own, and share the sums in reverse.
pub fn prefix_sums(b: &Builder) {
    b.workgroup_size([4, 1, 1]);
    let (words, sums, out) = (b.uniform_buffer(0, 0, 1, 4), b.shared(1, 4), b.storage_buffer(0, 1, 2));
    let (id, sum, at) = (b.component(b.system(SystemValue::LocalId), 0), b.variable(b.word(0)), b.variable(b.word(0)));
    b.begin_loop();
    b.break_if(b.binary(Op::Uge, b.get(at), id));
    b.set(sum, b.binary(Op::Iadd, b.get(sum), b.load(words, b.get(at))));
    b.set(at, b.binary(Op::Iadd, b.get(at), b.word(1)));
    b.end_loop();
    b.store(sums, id, b.get(sum));
    b.barrier();
    let half = b.binary(Op::Fmul, b.unary(Op::UintToFloat, id), b.ratio(1, 2));
    b.store(out, id, b.join(b.load(sums, b.binary(Op::Isub, b.word(3), id)), half));
}

/// No shader, but each call and each name once.
pub fn vocabulary(b: &Builder) {
    use Op::*;
    let [x, y, z] = [b.word(1), b.boolean(true), b.ratio(2, 3)];
    #[rustfmt::skip]
    let ops = [
        Fadd, Fsub, Fmul, Fdiv, Fmad, Fmin, Fmax, Fneg, Fabs, Saturate, Floor, Ceil, Trunc, RoundEven, Fract, Rsqrt, Sqrt,
        Exp2, Log2, Sin, Cos, Flt, Fge, Feq, Fne, FloatToInt, FloatToUint, IntToFloat, UintToFloat, FloatToHalf,
        HalfToFloat, Iadd, Isub, Imul, UmulHigh, ImulHigh, Udiv, Urem, Idiv, Irem, Iabs, Imin, Imax, Umin, Umax, Shl, Ushr,
        Ishr, UbitField, IbitField, BitCount, BitReverse, FindLsb, FindMsb, Ieq, Ine, Ilt, Ige, Ult, Uge, And, Or, Xor, Not,
        Select, Ddx, Ddy,
    ];
    for op in ops {
        b.ternary(op, x, y, z);
    }
    for op in [AtomicOp::Add, AtomicOp::Imin, AtomicOp::Imax, AtomicOp::Umin, AtomicOp::Umax] {
        b.atomic(op, x, y, z);
    }
    for op in [AtomicOp::And, AtomicOp::Or, AtomicOp::Xor, AtomicOp::Exchange] {
        b.atomic(op, x, y, z);
    }
    use SystemValue::*;
    for which in [GlobalId, LocalId, GroupId, GroupCount, VertexIndex, InstanceIndex, FragCoord, FrontFacing, SampleId]
    {
        b.system(which);
    }
    for mode in [Interpolation::Smooth, Interpolation::Flat, Interpolation::Linear, Interpolation::Centroid] {
        b.output(5, b.input(6, 2, mode));
    }
    use Shape::*;
    for shape in [Image1d, Image2d, Image3d, Image2dArray, Cube, Multisampled, TexelBuffer] {
        b.join(b.texture(4, 5, shape, true), b.storage_image(6, 7, shape, false));
    }
    b.exact(true);
    b.begin_if(b.slice(b.vec4(x, y, z, x), 1, 2));
    b.continue_if(b.array(2, 7));
    b.begin_else();
    b.return_if(b.size(b.push_constants(3, 8)));
    b.discard_if(b.compare_exchange(b.pointer(x, 2), x, y, z));
    b.end_if();
    b.sample_level(b.fetch(x, y, z), b.sampler(8, 9), b.sample(x, y, z), x);
}
