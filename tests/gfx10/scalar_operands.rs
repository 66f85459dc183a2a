//! Each rule of scalar operand folding, on hand-built machine code.

use kshade::internals::arena::Context;
use kshade::internals::back::gfx10::isa::*;
use kshade::internals::back::gfx10::scalar_operands::fold;
use kshade::internals::back::machine::{Function, Inst, Kind, Operand, Traits};

const LITERALS: [Operand; 2] = [Operand::constant(1000), Operand::constant(2000)];

struct Bench<'a> {
    function: Function<'a>,
    /// Three scalars, and their copies.
    s: [Operand; 3],
    copy: [Operand; 3],
    v: Operand,
    mask: Operand,
}

impl<'a> Bench<'a> {
    fn copy_of(&mut self, source: Operand) -> Operand {
        let copy = self.function.temp(VGPR);
        self.function.push(Inst::new(Kind::Target, V_MOV as u16, Traits::PURE), &[copy], &[source]);
        copy
    }

    /// Adds an instruction that stays.
    fn add(&mut self, opcode: Opcode, uses: &[Operand]) {
        let result = self.function.temp(VGPR);
        self.function.push(Inst::new(Kind::Target, opcode as u16, Traits::empty()), &[result], uses);
    }

    /// The instructions that were added, once folded, and how many copies are left.
    fn fold(&mut self) -> (Vec<(Opcode, Vec<Operand>)>, usize) {
        self.function.remove_dead().unwrap();
        fold(&mut self.function).unwrap();
        let insts = self.function.insts.iter().filter(|inst| !inst.is_gap());
        let (copies, added): (Vec<Inst>, _) = insts.partition(|inst| inst.is(Traits::PURE));
        (added.iter().map(|inst| (Opcode::of(inst), self.function.uses(inst).to_vec())).collect(), copies.len())
    }
}

fn with_bench(test: impl FnOnce(&mut Bench)) {
    let mut arena = Box::new_uninit_slice(1 << 16);
    let cx = Context::new(&mut arena, u64::MAX, None);
    let mut function = Function::new(&cx, 0);
    let (s, v, mask) = ([(); 3].map(|()| function.temp(SGPR)), function.temp(VGPR), function.temp(sgprs(2)));
    let mut bench = Bench { function, s, copy: s, v, mask };
    bench.copy = s.map(|scalar| bench.copy_of(scalar));
    test(&mut bench);
}

#[test]
fn source_zero_reads_the_sgpr() {
    with_bench(|b| {
        b.add(V_LSHLREV, &[b.copy[0], b.v]);
        assert_eq!(b.fold(), (vec![(V_LSHLREV, vec![b.s[0], b.v])], 0));
    });
}

#[test]
fn a_commutative_op_swaps() {
    with_bench(|b| {
        b.add(V_MUL_F32, &[b.v, b.copy[0]]);
        assert_eq!(b.fold(), (vec![(V_MUL_F32, vec![b.s[0], b.v])], 0));
    });
}

#[test]
fn a_reversible_op_swaps_and_changes() {
    with_bench(|b| {
        b.add(V_SUB_F32, &[b.v, b.copy[0]]);
        b.add(V_CMP_LT_I32, &[b.v, b.copy[0]]);
        let swapped = vec![b.s[0], b.v];
        assert_eq!(b.fold(), (vec![(V_SUBREV_F32, swapped.clone()), (V_CMP_GT_I32, swapped)], 0));
    });
}

#[test]
fn the_bus_takes_two_values() {
    with_bench(|b| {
        b.add(V_FMA, &b.copy.clone());
        assert_eq!(b.fold(), (vec![(V_FMA, vec![b.s[0], b.s[1], b.copy[2]])], 1));
    });
}

#[test]
fn the_same_sgpr_counts_once() {
    with_bench(|b| {
        let again = b.copy_of(b.s[0]);
        b.add(V_FMA, &[b.copy[0], b.copy[1], again]);
        assert_eq!(b.fold(), (vec![(V_FMA, vec![b.s[0], b.s[1], b.s[0]])], 0));
    });
}

#[test]
fn a_literal_counts_and_an_inline_constant_does_not() {
    with_bench(|b| {
        let (literal, one) = (b.copy_of(LITERALS[0]), Operand::constant(1));
        b.add(V_FMA, &[literal, b.copy[0], b.copy[1]]);
        assert_eq!(b.fold(), (vec![(V_FMA, vec![LITERALS[0], b.s[0], b.copy[1]])], 1));
        let other = b.copy_of(b.s[2]);
        b.add(V_FMA, &[one, b.s[0], other]);
        assert_eq!(b.fold().0[1], (V_FMA, vec![one, b.s[0], b.s[2]]));
    });
}

#[test]
fn there_is_room_for_one_literal() {
    with_bench(|b| {
        let [first, second] = LITERALS.map(|literal| b.copy_of(literal));
        b.add(V_FMA, &[first, b.v, second]);
        assert_eq!(b.fold(), (vec![(V_FMA, vec![LITERALS[0], b.v, second])], 1));
    });
}

#[test]
fn a_mask_or_carry_counts() {
    with_bench(|b| {
        b.add(V_CNDMASK, &[b.copy[0], b.copy[1], b.mask]);
        assert_eq!(b.fold(), (vec![(V_CNDMASK, vec![b.s[0], b.copy[1], b.mask])], 1));
    });
}

#[test]
fn a_vector_of_two_words_stays_in_its_registers() {
    with_bench(|b| {
        let sources = vec![b.v, b.copy[0], b.copy[1].in_vector(1)];
        b.add(V_LSHLREV_B64, &sources);
        assert_eq!(b.fold(), (vec![(V_LSHLREV_B64, sources)], 2));
    });
}

#[test]
fn sdwa_takes_an_sgpr_but_no_literal() {
    with_bench(|b| {
        let (literal, high) = (b.copy_of(LITERALS[0]), b.v.with(FROM_HIGH));
        b.add(V_ADD_F16, &[literal, high]);
        b.add(V_ADD_F16, &[b.v, b.copy[0].with(FROM_HIGH)]);
        let expected = vec![(V_ADD_F16, vec![literal, high]), (V_ADD_F16, vec![b.v, b.s[0].with(FROM_HIGH)])];
        assert_eq!(b.fold(), (expected, 1));
    });
}

#[test]
fn a_pair_with_the_bits_of_an_inline_float_stays_in_its_register() {
    with_bench(|b| {
        let pair = b.copy_of(Operand::constant(1f32.to_bits()));
        b.add(V_PK_ADD_F16, &[pair, b.v]);
        assert_eq!(b.fold(), (vec![(V_PK_ADD_F16, vec![pair, b.v])], 1));
    });
}

#[test]
fn dpp_takes_none() {
    with_bench(|b| {
        b.add(V_ADD_F32, &[b.copy[0], b.v]);
        b.function.insts.top().modifiers = Modifiers::DPP.bits();
        assert_eq!(b.fold(), (vec![(V_ADD_F32, vec![b.copy[0], b.v])], 1));
    });
}

#[test]
fn copies_with_fewer_uses_go_first() {
    with_bench(|b| {
        b.add(V_FMA, &b.copy.clone());
        b.add(EXPORT, &[b.copy[0]]);
        assert_eq!(b.fold(), (vec![(V_FMA, vec![b.copy[0], b.s[1], b.s[2]]), (EXPORT, vec![b.copy[0]])], 1));
    });
}

#[test]
fn an_instruction_grows_to_free_a_copy() {
    with_bench(|b| {
        b.add(V_LSHLREV, &[b.v, b.copy[0]]);
        b.add(V_LSHRREV, &[b.v, b.copy[0]]);
        assert_eq!(b.fold(), (vec![(V_LSHLREV, vec![b.v, b.s[0]]), (V_LSHRREV, vec![b.v, b.s[0]])], 0));
    });
}

#[test]
fn an_instruction_does_not_grow_for_a_copy_that_stays() {
    with_bench(|b| {
        b.add(V_LSHLREV, &[b.v, b.copy[0]]);
        b.add(EXPORT, &[b.copy[0]]);
        assert_eq!(b.fold(), (vec![(V_LSHLREV, vec![b.v, b.copy[0]]), (EXPORT, vec![b.copy[0]])], 1));
    });
}

#[test]
fn modifiers_move_to_the_scalar() {
    with_bench(|b| {
        b.add(V_MIN_F32, &[b.v, b.copy[0].with(NEGATED)]);
        assert_eq!(b.fold(), (vec![(V_MIN_F32, vec![b.v, b.s[0].with(NEGATED)])], 0));
    });
}
