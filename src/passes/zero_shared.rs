//! Zeroes a workgroup's shared memory before the shader runs, so that nothing is left to read of earlier workgroups.
//!
//! The lanes share the work, a few consecutive words each a round. Those that would pass the end write the last words
//! again, which spares a branch. They wait for each other only before the shader's first access, or not at all if a
//! barrier of its own comes first. Zeros that the shader stores before anything else are there already, and a shader
//! that fills all of it first needs none.

use super::Shader;
use super::counted_loop::CountedLoop;
use super::rebuild::Rebuild;
use crate::api::Stage;
use crate::arena::Result;
use crate::ir::{Builder, Fence, Inst, Op, OpSet, Program, SystemValue, Value};

const MAX_STRAIGHT_ROUNDS: u32 = 6;

const WAIT: Fence = Fence::EXECUTION.union(Fence::SHARED);

/// Where the shader first does more with shared memory than store zeros, or has its lanes wait for each other.
#[derive(Default)]
pub(super) struct Zeroing {
    /// That, or the outermost construct around it. Absent if it is the very barrier that is needed.
    barrier_before: Value,
    /// That, or the outermost loop around it.
    zeros_until: Value,
    /// The shader leaves nothing to zero.
    is_filled: bool,
}

impl Zeroing {
    #[inline]
    pub fn plan(shader: &Shader) -> Result<Option<Self>> {
        let is_read = shader.analysis.live_ops.intersects(const { OpSet::of(&[Op::LoadShared, Op::AtomicShared]) });
        let is_needed = is_read && shader.interface.stage == Stage::Compute && shader.interface.shared_bytes >= 4;
        if !is_needed {
            return Ok(None);
        }
        let zeroing = Self::find_first_use(shader)?;
        let is_filled = is_filled_first(shader, zeroing.zeros_until)?;
        Ok(Some(if is_filled { Self { barrier_before: Value::NONE, is_filled, ..zeroing } } else { zeroing }))
    }

    #[inline(never)]
    pub fn clear(&self, b: &mut Builder) {
        match (self.is_filled, b.interface.is_size_supplied) {
            (true, _) => {}
            (false, true) => clear_at_any_size(b),
            (false, false) => clear_at_fixed_size(b),
        }
    }

    /// Call it before copying each instruction. Returns whether that is to be dropped.
    #[inline]
    pub fn arrive_at(&self, r: &mut Rebuild, at: Value) -> bool {
        if at == self.barrier_before {
            r.b.emit(Inst::barrier(WAIT));
        }
        at < self.zeros_until && r.old[at].op == Op::StoreShared
    }

    #[inline(never)]
    fn find_first_use(shader: &Shader) -> Result<Self> {
        let (program, mut construct, mut outer_loop) = (&shader.program, Value::NONE, Value::NONE);
        for (at, inst) in shader.live() {
            shader.cx.spend(1)?;
            match inst.op {
                Op::If => construct = construct.min(at),
                Op::Loop => (construct, outer_loop) = (construct.min(at), outer_loop.min(at)),
                Op::EndIf | Op::EndLoop => {
                    let unless_ended = |open| if open == inst.opening() { Value::NONE } else { open };
                    (construct, outer_loop) = (unless_ended(construct), unless_ended(outer_loop));
                }
                Op::StoreShared if program.constant(inst.stored()) == Some(0) && !inst.is_coherent() => {}
                Op::Barrier if construct.is_none() && inst.fence().contains(WAIT) => {
                    return Ok(Self { barrier_before: Value::NONE, zeros_until: at, is_filled: false });
                }
                Op::LoadShared | Op::StoreShared | Op::AtomicShared | Op::Barrier => {
                    return Ok(Self {
                        barrier_before: construct.min(at),
                        zeros_until: outer_loop.min(at),
                        is_filled: false,
                    });
                }
                _ => {}
            }
        }
        Ok(Self::default())
    }
}

/// Whether the lanes write all of shared memory in order, an element each, and wait for each other before any reads it.
/// The stores before `first` do not count.
#[inline(never)]
fn is_filled_first(shader: &Shader, first: Value) -> Result<bool> {
    let (program, interface) = (&shader.program, &shader.interface);
    // The bytes before the row of elements at hand, and those of each element that are written.
    let (mut filled, mut row, mut done, mut depth) = (0u32, Value::NONE, 0, 0u32);
    for (at, inst) in shader.live().take_while(|_| !interface.is_size_supplied) {
        shader.cx.spend(1)?;
        match inst.op {
            Op::If | Op::Loop => depth += 1,
            Op::EndIf | Op::EndLoop => depth -= 1,
            Op::LoadShared | Op::AtomicShared => break,
            Op::Barrier if depth == 0 && inst.fence().contains(WAIT) && filled >= interface.shared_bytes => {
                return Ok(true);
            }
            Op::StoreShared
                if at >= first
                    && depth == 0
                    && inst.offset() == filled + done
                    && (done == 0 || inst.address() == row) =>
            {
                let Some(stride) = stride_by_lane(program, inst.address()) else { continue };
                (row, done) = (inst.address(), done + inst.ty().bytes());
                if done == stride {
                    (filled, done) = (filled + stride * interface.axis_length(0), 0);
                }
            }
            _ => {}
        }
    }
    Ok(false)
}

/// If `address` is a multiple of the lane's place along x, the factor.
fn stride_by_lane(program: &Program, address: Value) -> Option<u32> {
    let &Inst { op, args: [lane, operand, _], .. } = program.insts.get(address)?;
    let stride = match op {
        Op::Shl => 1 << (program.constant(operand)? % 32),
        Op::IMul => program.constant(operand)?,
        _ => return None,
    };
    (program[lane].op == Op::System && program[lane].system_value() == (SystemValue::LocalId, 0)).then_some(stride)
}

fn clear_at_fixed_size(b: &mut Builder) {
    let (mut lane, mut lanes) = (b.word(0), 1u32);
    for (dimension, size) in b.interface.workgroup_size.into_iter().enumerate().filter(|&(_, size)| size > 1) {
        let id = b.system(SystemValue::LocalId, dimension as u32);
        let scaled = b.with_word(Op::IMul, id, lanes);
        (lane, lanes) = (b.iadd(lane, scaled), lanes.saturating_mul(size));
    }
    let bytes = b.interface.shared_bytes & !3;
    let mut piece = 4;
    while piece < 16 && bytes.is_multiple_of(piece * 2) && lanes.saturating_mul(piece) < bytes {
        piece *= 2;
    }
    let (first, zero) = (b.with_word(Op::IMul, lane, piece), b.word(0));
    let store_piece = |b: &mut Builder, address: Value, offset: u32| {
        for word in 0..piece / 4 {
            b.emit(Inst::new(Op::StoreShared, [address, zero]).with_offset(offset + word * 4));
        }
    };
    let round_bytes = lanes.saturating_mul(piece);
    let whole_rounds = bytes.checked_div(round_bytes).unwrap_or(0);
    let done = whole_rounds * round_bytes;
    if whole_rounds <= MAX_STRAIGHT_ROUNDS {
        (0..whole_rounds).for_each(|round| store_piece(b, first, round * round_bytes));
    } else {
        let rounds = CountedLoop::begin(b);
        let address = b.iadd(first, rounds.counter);
        store_piece(b, address, 0);
        rounds.end(b, round_bytes, done);
    }
    if done < bytes {
        let address = b.with_word(Op::UMin, first, bytes - done - piece);
        store_piece(b, address, done);
    }
}

/// For a workgroup whose size the launch gives: a word a lane in each round.
#[inline(never)]
fn clear_at_any_size(b: &mut Builder) {
    let (mut lane, mut lanes) = (b.word(0), b.word(1));
    for axis in 0..3 {
        let (id, size) = (b.system(SystemValue::LocalId, axis), b.workgroup_size(axis));
        let scaled = b.imul(id, lanes);
        (lane, lanes) = (b.iadd(lane, scaled), b.imul(lanes, size));
    }
    let (last, lanes) = (b.word(b.interface.shared_bytes / 4 - 1), b.with_word(Op::UMax, lanes, 1));
    let last_round = b.binary(Op::UDiv, last, lanes);
    let (count, zero) = (b.with_word(Op::IAdd, last_round, 1), b.word(0));
    let rounds = CountedLoop::begin(b);
    let done = b.imul(rounds.counter, lanes);
    let word = b.iadd(done, lane);
    let word = b.binary(Op::UMin, word, last);
    let address = b.with_word(Op::Shl, word, 2);
    b.emit(Inst::new(Op::StoreShared, [address, zero]));
    rounds.end_at(b, 1, count);
}
