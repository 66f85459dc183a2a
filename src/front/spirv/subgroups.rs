//! Votes and ballots. A subgroup is a wave, and a ballot has a word for each 32 of its lanes.

use super::ids::Vector;
use super::lanes::combination;
use super::types::Number;
use super::{Opcode, Translator};
use crate::arena::Result;
use crate::ir::{Inst, Op, SystemValue, Type, Value};
use spirv::{BuiltIn, GroupOperation, Scope};

impl Translator<'_, '_, '_> {
    /// The `OpGroupNonUniform` instructions, whose first operand is the scope.
    #[inline(never)]
    pub(super) fn subgroup_instruction(&mut self, opcode: Opcode) -> Result {
        use Opcode::*;
        self.require(self.constant(2)? == Scope::Subgroup as u32, "a group instruction's scope is not the subgroup")?;
        let value = match opcode {
            GroupNonUniformElect => self.b.emit(Inst::new(Op::Elect, [])),
            GroupNonUniformInverseBallot => {
                let lane = self.b.system(SystemValue::LaneId, 0);
                self.ballot_bit(lane)?
            }
            GroupNonUniformBallotBitExtract => {
                let lane = self.index_operand(4)?;
                self.ballot_bit(lane)?
            }
            GroupNonUniformBallotBitCount => return self.count_ballot().and_then(|count| self.define_word(count)),
            GroupNonUniformBallotFindLSB | GroupNonUniformBallotFindMSB => {
                return self.search_ballot(opcode).and_then(|lane| self.define_word(lane));
            }
            GroupNonUniformAll
            | GroupNonUniformAny
            | GroupNonUniformAllEqual
            | GroupNonUniformBroadcastFirst
            | GroupNonUniformBallot => {
                return self.vote(opcode, 3);
            }
            _ => match combination(opcode) {
                Some((domain, op)) => return self.combine_lanes(domain, op),
                None => return self.move_between_lanes(opcode, 3),
            },
        };
        self.define_scalars(&[value])
    }

    /// The instructions that look at operand `index` in other lanes.
    #[inline(never)]
    pub(super) fn vote(&mut self, opcode: Opcode, index: u32) -> Result {
        use Opcode::*;
        let result = match opcode {
            GroupNonUniformAll | SubgroupAllKHR => Vector::scalar(self.b.unary(Op::All, self.condition(index)?)),
            GroupNonUniformAny | SubgroupAnyKHR => Vector::scalar(self.b.unary(Op::Any, self.condition(index)?)),
            GroupNonUniformBallot | SubgroupBallotKHR => {
                let (ballot, words) = (Inst::new(Op::Ballot, [self.condition(index)?]), self.ballot_words());
                Vector::from_fn(
                    4,
                    |word| if word < words { self.b.emit(ballot.with_index(word)) } else { self.b.word(0) },
                )
            }
            GroupNonUniformAllEqual | SubgroupAllEqualKHR => {
                let vector = self.any_vector(index)?;
                let number = self.types[self.operand(index)?.ty].number;
                self.b.exact = true;
                let equal = vector.map(|own| {
                    let first = self.read_first(own);
                    let differs = match number {
                        Number::Float => Op::FNe,
                        Number::Integer => Op::INe,
                        Number::Bool => Op::Xor,
                    };
                    let differs = self.b.binary(differs, own, first);
                    self.b.not(differs)
                });
                let all_components = self.fold(Op::And, &equal);
                Vector::scalar(self.b.unary(Op::All, all_components))
            }
            _ => self.any_vector(index)?.map(|own| self.read_first(own)),
        };
        self.define_scalars(&result)
    }

    fn read_first(&mut self, value: Value) -> Value {
        if self.b.program[value].ty() != Type::Bool {
            return self.b.unary(Op::ReadFirst, value);
        }
        let word = self.b.select_words(value, 1, 0);
        let first = self.b.unary(Op::ReadFirst, word);
        self.b.with_word(Op::INe, first, 0)
    }

    fn ballot_words(&self) -> u32 {
        match self.b.capabilities.wave_size {
            0 => 4,
            lanes => lanes.div_ceil(32),
        }
    }

    /// The words of the ballot at operand `index` that stand for lanes.
    fn ballot(&self, index: u32) -> Result<Vector> {
        let ballot = self.vector_at_least(index, Type::Word, 4)?;
        Ok(Vector::from_fn(self.ballot_words(), |word| ballot.at(word)))
    }

    fn ballot_bit(&mut self, lane: Value) -> Result<Value> {
        let index = self.b.with_word(Op::UShr, lane, 5);
        let word = self.pick(&self.ballot(3)?, index);
        let shifted = self.b.binary(Op::UShr, word, lane);
        let bit = self.b.with_word(Op::And, shifted, 1);
        Ok(self.b.with_word(Op::INe, bit, 0))
    }

    fn count_ballot(&mut self) -> Result<Value> {
        let lanes = match GroupOperation::from_u32(self.word(3)) {
            Some(GroupOperation::Reduce) => None,
            Some(GroupOperation::InclusiveScan) => Some(BuiltIn::SubgroupLeMask),
            Some(GroupOperation::ExclusiveScan) => Some(BuiltIn::SubgroupLtMask),
            _ => return Err(self.cx.invalid("a ballot cannot be counted in this way")),
        };
        let ballot = self.ballot(4)?;
        let counts = Vector::from_fn(ballot.width(), |word| {
            let counted = match lanes.and_then(|lanes| self.lane_mask(lanes, word)) {
                Some(mask) => self.b.and(ballot.at(word), mask),
                None => ballot.at(word),
            };
            self.b.unary(Op::BitCount, counted)
        });
        Ok(self.fold(Op::IAdd, &counts))
    }

    /// An empty word gives all ones, which loses both to the unsigned minimum and to the signed maximum.
    fn search_ballot(&mut self, opcode: Opcode) -> Result<Value> {
        let is_lowest = opcode == Opcode::GroupNonUniformBallotFindLSB;
        let (find, choose) = if is_lowest { (Op::FindLsb, Op::UMin) } else { (Op::FindMsb, Op::IMax) };
        let ballot = self.ballot(3)?;
        let lanes = Vector::from_fn(ballot.width(), |word| {
            let bit = self.b.unary(find, ballot.at(word));
            self.b.with_word(Op::Or, bit, word * 32)
        });
        Ok(self.fold(choose, &lanes))
    }

    /// One word of `which`, if that is a mask of the lanes that compare in some way with this one.
    pub(super) fn lane_mask(&mut self, which: BuiltIn, word: u32) -> Option<Value> {
        use BuiltIn::*;
        if !matches!(which, SubgroupEqMask | SubgroupLtMask | SubgroupLeMask | SubgroupGtMask | SubgroupGeMask) {
            return None;
        }
        let (words, b) = (self.ballot_words(), &mut *self.b);
        if word >= words {
            return Some(b.word(0));
        }
        let (lane, one, zero) = (b.system(SystemValue::LaneId, 0), b.word(1), b.word(0));
        let (own_word, bit) = (b.with_word(Op::UShr, lane, 5), b.binary(Op::Shl, one, lane));
        let (is_here, is_later) = (b.with_word(Op::IEq, own_word, word), b.with_word(Op::UGe, own_word, word));
        let equal = b.select(is_here, bit, zero);
        let below = b.isub(equal, one);
        let less = b.select(is_later, below, zero);
        let at_most = b.or(less, equal);
        Some(match which {
            SubgroupEqMask => equal,
            SubgroupLtMask => less,
            SubgroupLeMask => at_most,
            SubgroupGtMask => b.not(at_most),
            _ => b.not(less),
        })
    }
}
