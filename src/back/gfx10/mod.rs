//! AMD GFX10 (RDNA 1 and 2), in wave64 and wave32.
//!
//! A wave has scalar registers (SGPRs) and a scalar unit for what its lanes share, and vector registers (VGPRs) for the
//! rest. The EXEC mask says which lanes are active; a boolean is such a mask too. Nothing interlocks on memory, so the
//! code counts its own outstanding loads.
//!
//! `chip` and `isa` describe the hardware. `survey` finds what a shader needs, `select` chooses its instructions, and
//! `encode` turns them into words, with the waits and remedies that `hazards` asks for. `state` and `link` give what a
//! driver writes to launch it.

mod allocate;
mod chip;
mod encode;
mod hazards;
pub mod isa;
mod link;
#[cfg(feature = "std")]
mod names;
pub mod scalar_operands;
mod schedule;
mod select;
pub(crate) mod state;
mod survey;
mod table_loads;
mod tessellation;

pub(super) use link::link;
pub use state::descriptor::*;

use super::{Observer, output};
use crate::api::{Compiled, Request};
use crate::arena::{Boxed, Context, Result, Vec};
use crate::back::machine::Function;
use crate::ir::{Addresses, ArrayCosts, Capabilities, Modes, Op, OpSet, VectorIndexing, Widths};
use crate::passes::Shader;
use allocate::Frame;
use chip::Chip;
use state::entry::Entry;
use survey::Survey;

const MISSING: OpSet =
    OpSet::of(&[Op::UDiv, Op::URem, Op::IDiv, Op::IRem, Op::Sin, Op::Cos]).union(OpSet::DOTS).union(OpSet::LANES);

#[rustfmt::skip]
const SCALAR: OpSet = OpSet::of(&[
    Op::Const, Op::System, Op::Supplied, Op::LoadUniform, Op::BufferSize, Op::Phi, Op::LoopPhi, Op::ExitPhi,
    Op::IAdd, Op::ISub, Op::IMul, Op::UMulHigh, Op::IMulHigh, Op::IAbs, Op::IMin, Op::IMax, Op::UMin, Op::UMax,
    Op::Shl, Op::UShr, Op::IShr, Op::BitCount, Op::BitReverse, Op::FindLsb, Op::And, Op::Or, Op::Xor, Op::Not,
    Op::IEq, Op::INe, Op::ILt, Op::IGe, Op::ULt, Op::UGe, Op::Select, Op::Any, Op::All, Op::Ballot, Op::ReadFirst,
]);

/// Uniform buffers and push constants go through the scalar cache, which has only words.
#[rustfmt::skip]
const WIDTHS: Widths = {
    use Op::*;
    let moves = OpSet::of(&[Truncate, High, Pack, Bitcast, ZeroExtend, SignExtend, Select]);
    let logic = OpSet::of(&[And, Or, Xor, Not]);
    let comparisons = OpSet::of(&[IEq, INe, ILt, IGe, ULt, UGe]);
    let shifts = OpSet::of(&[Shl, UShr, IShr]);
    let double = OpSet::of(&[IAdd, ISub]).union(shifts).union(comparisons);
    let half_pair = logic.union(OpSet::of(&[
        FAdd, FMul, FMad, FMin, FMax, FNeg, FAbs, FSat, IAdd, ISub, IMul, IMin, IMax, UMin, UMax,
    ]));
    let half = half_pair.union(shifts).union(comparisons).union(OpSet::of(&[
        Floor, Ceil, Trunc, RoundEven, Fract, Rcp, Rsq, Sqrt, Exp2, Log2, FLt, FGe, FEq, FNe, FToI, FToU, IToF, UToF,
    ]));
    let narrow_memory = Modes::BUFFER.union(Modes::GLOBAL).union(Modes::SHARED);
    Widths { half, half_pair, double, scalar_narrow: moves.union(logic), scalar_double: moves.union(double), narrow_memory, ..Widths::WORDS_ONLY }
};

/// The most VGPRs that register arrays may take. A workgroup of any size can be resident with twice as many.
const ARRAY_REGISTERS: u32 = 64;

pub fn capabilities(cx: &Context, request: &Request) -> Result<Capabilities> {
    Ok(Capabilities {
        widths: &WIDTHS,
        missing: MISSING,
        scalar: SCALAR,
        wave_size: Chip::new(cx, request)?.wave_size,
        vector_indexing: VectorIndexing::ALL_IN_VARIABLES,
        arrays: ArrayCosts {
            selects_over_registers: 3,
            selects_over_scratch: 16,
            register_words: ARRAY_REGISTERS.min(request.grants.register_ceiling() / 4),
            divergent_register_index: false,
            scratch: request.grants.scratch_bytes != 0,
        },
        flatten_limit: 8,
        shared_bytes: chip::MAX_SHARED_BYTES,
        addresses: Addresses::Present,
        tessellator: Some(&tessellation::TESSELLATOR),
        ..Capabilities::default()
    })
}

/// What the steps of the back end learn and pass on.
struct Job<'a> {
    chip: Chip,
    survey: Boxed<'a, Survey<'a>>,
    entry: Entry<'a>,
    function: Function<'a>,
    frame: Frame,
    words: Vec<'a, u32>,
}

#[inline(never)]
pub fn generate<'a>(
    shader: &mut Shader<'a>,
    request: &Request,
    output: &mut [u8],
    result: &mut Compiled,
    observer: &mut impl Observer,
) -> Result {
    let (cx, chip) = (shader.cx, Chip::new(shader.cx, request)?);
    let survey = Boxed::new(cx, || Survey::new(cx))?;
    let job = &mut *Boxed::new(cx, || Job {
        chip,
        survey,
        entry: Entry::new(cx),
        function: Function::new(cx, shader.analysis.live_count() * 5 / 4),
        frame: Frame::default(),
        words: Vec::new(cx),
    })?;
    job.survey.take(shader, request, result)?;
    job.entry.lay_out(shader, request, &mut job.survey, result)?;
    select::select(shader, request, job, result)?;
    shader.release_program();
    observer.after_step("selection", &job.function);

    let ceiling = allocate::vector_ceiling(shader, request, &chip)?;
    scalar_operands::fold(&mut job.function)?;
    super::schedule::schedule(
        &mut job.function,
        &schedule::Model { chip: &chip, samples: job.survey.samples, ceiling },
    )?;
    table_loads::merge(&mut job.function)?;
    observer.after_step("scheduling", &job.function);
    allocate::allocate(shader, job, ceiling, observer)?;
    result.summary.scratch_stride = state::scratch_stride(cx, job, request.grants.scratch_bytes)?;
    if job.survey.takes_derivatives {
        let reads_quad = |inst: &_| isa::modifiers(inst).contains(isa::Modifiers::READS_QUAD);
        super::quads::clear_exposed_registers(&mut job.function, isa::VECTOR_FILE, reads_quad)?;
    }
    encode::encode(job, request, result)?;
    state::describe(shader, request, job, result)?;
    output::write(cx, &job.words, output, &mut result.summary)
}
