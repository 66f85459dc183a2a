//! An interpreter of the IR.
//!
//! Running a case here, before and after the passes, tells whether a fault is a front end's, a pass's or a back end's.

mod emitting;
mod feedback;
mod floats;
mod image;
mod interpret;
mod lanes;
mod memory;
mod stage;

pub use interpret::{run, run_optimized};

use crate::ir::{AtomicSet, Atomics, Op, OpSet, Widths};

/// Those of the chip that the interpreter stands for. It has only what there is no lowering for, so that the rest is run
/// both ways.
pub const WIDTHS: Widths = {
    use Op::*;
    let double = OpSet::of(&[FAdd, FMul, FMad, FMin, FMax, FLt, FGe, FEq, FNe, Floor, Ceil, Trunc, RoundEven, Fract])
        .union(OpSet::of(&[Ldexp, FrexpMantissa, FrexpExponent, RcpEstimate, RsqEstimate]))
        .union(OpSet::of(&[FConvert, FToI, FToU, IToF, UToF]));
    Widths { double, atomics: Atomics::everywhere(AtomicSet::INTEGERS), ..Widths::WORDS_ONLY }
};
