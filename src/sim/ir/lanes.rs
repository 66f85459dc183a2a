//! The interpreter's operations across a wave.
//!
//! Killed lanes take no part. Helpers whose writes would be lost are not counted or elected. Reading a lane that is not
//! active gives zero.

use super::floats;
use super::interpret::Machine;
use crate::ir::{Inst, Op};

impl Machine<'_> {
    pub(super) fn across_wave(&self, inst: &Inst, lane: usize) -> u64 {
        let size = self.launch.wave_size;
        let (first, own) = (lane - lane % size, lane % size);
        let [start, end] = [first, first + size].map(|bound| self.active.partition_point(|&other| other < bound));
        let active = &self.active[start..end];
        let mut wave = active.iter().copied().filter(|&other| !self.killed[other]);
        let mut live = wave.clone().filter(|&other| !self.is_idle(other));
        let [operand, index, _] = inst.args;
        let value = |other| self.read_wide(operand, other);
        let from = |source: u32| {
            let source = first + source as usize % size;
            active.binary_search(&source).map_or(0, |_| value(source))
        };
        let combined = |members: &mut dyn Iterator<Item = usize>| {
            let (reduction, ty, modes) = (inst.reduction(), inst.ty(), self.launch.interface.float_modes);
            let all = members.map(value).reduce(|x, y| floats::evaluate(modes, reduction.op, ty, ty, [x, y, 0]));
            all.unwrap_or(reduction.identity(ty))
        };
        match inst.op {
            Op::Any => wave.any(|other| value(other) != 0).into(),
            Op::All => wave.all(|other| value(other) != 0).into(),
            Op::Elect => (live.next() == Some(lane)).into(),
            Op::ReadFirst => value(live.next().unwrap_or(lane)),
            Op::Shuffle => from(self.read(index, lane)),
            Op::ReadLane => from(self.read(index, wave.next().unwrap_or(lane))),
            Op::Swizzle | Op::QuadSwizzle => from(inst.lane_pattern().source(own as u32)),
            Op::Reduce => combined(&mut live.filter(|&other| other ^ lane < inst.reduction().cluster as usize)),
            Op::InclusiveScan => combined(&mut live.filter(|&other| other <= lane)),
            Op::ExclusiveScan => combined(&mut live.filter(|&other| other < lane)),
            _ => live
                .filter(|&other| value(other) != 0 && other % size / 32 == inst.index() as usize)
                .fold(0, |mask, other| mask | 1 << (other % 32)),
        }
    }
}
