//! What front ends and passes are told of GFX10.

use super::chip::{Chip, MAX_SHARED_BYTES};
use super::geometry::MERGED_GEOMETRY;
use super::tessellation::TESSELLATOR;
use crate::api::Request;
use crate::arena::{Context, Result};
use crate::ir::Op::*;
use crate::ir::{Addresses, ArrayCosts, AtomicOp, AtomicSet, Atomics, Capabilities, Extras, FloatModes, Modes};
use crate::ir::{BufferChecks, OpSet, Type, VectorIndexing, Widths};

const MISSING: OpSet = OpSet::of(&[UDiv, URem, IDiv, IRem, Sin, Cos]);
/// Selection makes the other dot products from multiplications.
const MISSING_WITHOUT_DOTS: OpSet = MISSING.union(OpSet::of(&[UDot4Sat, IDot4Sat]));

#[rustfmt::skip]
const SCALAR: OpSet = OpSet::of(&[
    Const, System, Supplied, LoadUniform, LoadBuffer, LoadConstant, BufferSize, Phi, LoopPhi, ExitPhi,
    IAdd, ISub, IMul, UMulHigh, IMulHigh, IAbs, IMin, IMax, UMin, UMax,
    Shl, UShr, IShr, UBitField, IBitField, BitCount, BitReverse, FindLsb, FindMsb, And, Or, Xor, Not,
    IEq, INe, ILt, IGe, ULt, UGe, Select, Any, All, Ballot, ReadFirst, ReadLane, Reduce, Clock,
]);

const ATOMICS: Atomics = {
    let image = AtomicSet::INTEGERS.with(AtomicOp::FMin, Type::Word).with(AtomicOp::FMax, Type::Word);
    let buffer = image.with(AtomicOp::FMin, Type::Double).with(AtomicOp::FMax, Type::Double);
    Atomics { buffer, global: buffer, shared: buffer.with(AtomicOp::FAdd, Type::Word), image }
};

/// Uniform buffers and push constants go through the scalar cache, which has only words.
#[rustfmt::skip]
const WIDTHS: Widths = {
    let moves = OpSet::of(&[Truncate, High, Pack, Bitcast, ZeroExtend, SignExtend, Select]);
    let logic = OpSet::of(&[And, Or, Xor, Not]);
    let comparisons = OpSet::of(&[IEq, INe, ILt, IGe, ULt, UGe]);
    let shifts = OpSet::of(&[Shl, UShr, IShr]);
    let int64 = OpSet::of(&[IAdd, ISub]).union(shifts).union(comparisons);
    let floats = OpSet::of(&[FAdd, FMul, FMad, FMin, FMax, FNeg, FAbs]);
    let half_pair = logic.union(floats).union(OpSet::of(&[FSat, IAdd, ISub, IMul, IMin, IMax, UMin, UMax]));
    let unpaired = floats.union(OpSet::of(&[
        Floor, Ceil, Trunc, RoundEven, Fract, FLt, FGe, FEq, FNe, FToI, FToU, IToF, UToF,
        Reduce, InclusiveScan, ExclusiveScan,
    ]));
    Widths {
        half: half_pair.union(unpaired).union(shifts).union(comparisons).union(OpSet::of(&[Rcp, Rsq, Sqrt, Exp2, Log2])),
        half_pair,
        double: int64.union(unpaired).union(OpSet::of(&[
            FConvert, Ldexp, FrexpMantissa, FrexpExponent, RcpEstimate, RsqEstimate,
        ])),
        scalar_narrow: moves.union(logic),
        scalar_double: moves.union(int64),
        narrow_memory: Modes::BUFFER.union(Modes::GLOBAL).union(Modes::SHARED),
        atomics: ATOMICS,
    }
};

/// The most VGPRs that register arrays may take. A workgroup of any size can be resident with twice as many.
const ARRAY_REGISTERS: u32 = 64;

pub fn capabilities(cx: &Context, request: &Request) -> Result<Capabilities> {
    let chip = Chip::new(cx, request)?;
    Ok(Capabilities {
        preamble_words: 0,
        widths: &WIDTHS,
        missing: if chip.has_dot_products() { MISSING } else { MISSING_WITHOUT_DOTS },
        scalar: SCALAR,
        wave_size: chip.wave_size,
        vector_indexing: VectorIndexing::ALL_IN_VARIABLES,
        arrays: ArrayCosts {
            selects_over_registers: 3,
            selects_over_scratch: 16,
            selects_over_constants: [6, 16],
            constant_words: 1 << 18,
            register_words: ARRAY_REGISTERS.min(request.grants.register_ceiling() / 4),
            divergent_register_index: false,
            scratch: request.grants.scratch_bytes != 0,
        },
        flatten_limit: 8,
        unroll_limit: 12_288,
        shared_bytes: MAX_SHARED_BYTES,
        addresses: Addresses::Present,
        buffer_checks: BufferChecks::EachWord,
        max_groups: 0,
        tessellator: Some(&TESSELLATOR),
        merged_geometry: cfg!(feature = "geometry").then_some(&MERGED_GEOMETRY),
        chain: None,
        truncates_products: false,
        extras: Extras::all(),
        float_modes: FloatModes::all(),
    })
}
