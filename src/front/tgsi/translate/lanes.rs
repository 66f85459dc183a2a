//! The opcodes and masks that know of the other lanes. A subgroup is a wave, and a mask has a word for each 32 lanes.

use super::{Channels, Translator};
use crate::arena::Fixed;
use crate::front::tgsi::opcodes::Opcode::*;
use crate::front::tgsi::shader::Semantic;
use crate::ir::{Inst, Op, SystemValue, Value};

impl Translator<'_, '_, '_> {
    #[inline(never)]
    pub(super) fn across_lanes(&mut self) -> Channels {
        match self.instruction.opcode {
            VOTE_ANY | VOTE_ALL | VOTE_EQ => Fixed([self.vote(); 4]),
            _ => self.channels(Self::read_or_ballot),
        }
    }

    fn read_or_ballot(&mut self, channel: u32) -> Value {
        let opcode = self.instruction.opcode;
        let own = self.source(0, if opcode == BALLOT { 0 } else { channel });
        match opcode {
            READ_FIRST => self.b.unary(Op::ReadFirst, own),
            READ_INVOC => {
                let lane = self.source(1, 0);
                self.b.read_lane(own, lane)
            }
            _ if channel * u32::BITS >= self.b.wave_size() => self.b.word(0),
            _ => {
                let holds = self.is_nonzero(own);
                self.b.emit(Inst::new(Op::Ballot, [holds]).with_index(channel))
            }
        }
    }

    fn vote(&mut self) -> Value {
        let (opcode, own) = (self.instruction.opcode, self.source(0, 0));
        let holds = if opcode == VOTE_EQ {
            let first = self.b.unary(Op::ReadFirst, own);
            self.b.ieq(own, first)
        } else {
            self.is_nonzero(own)
        };
        let verdict = self.b.unary(if opcode == VOTE_ANY { Op::Any } else { Op::All }, holds);
        self.mask_of(verdict)
    }

    /// Word `word` of a mask that compares each lane's number with this one's.
    pub(super) fn lane_mask(&mut self, semantic: Semantic, word: u32) -> Value {
        if word * u32::BITS >= self.b.wave_size() {
            return self.b.word(0);
        }
        let b = &mut *self.b;
        let (lane, one, zero) = (b.system(SystemValue::LaneId, 0), b.word(1), b.word(0));
        let (own_word, bit) = (b.with_word(Op::UShr, lane, u32::BITS.ilog2()), b.binary(Op::Shl, one, lane));
        let is_own = b.with_word(Op::IEq, own_word, word);
        let equal = b.select(is_own, bit, zero);
        // In a word below the lane's own, nothing is equal, and the subtraction gives all ones.
        let (is_above, below) = (b.with_word(Op::ULt, own_word, word), b.isub(equal, one));
        let less = b.select(is_above, zero, below);
        match semantic {
            Semantic::SUBGROUP_EQ_MASK => equal,
            Semantic::SUBGROUP_LT_MASK => less,
            Semantic::SUBGROUP_GE_MASK => b.not(less),
            _ => {
                let at_most = b.or(less, equal);
                if semantic == Semantic::SUBGROUP_LE_MASK { at_most } else { b.not(at_most) }
            }
        }
    }
}
