//! Dot products against the host's arithmetic, with and without the chip's instructions.

use crate::bench::*;
use crate::widths::edge_words;
use kshade::internals::ir::{Op::*, *};

fn on_the_host(signs: DotSigns, saturates: bool, ty: Type, [x, y, addend]: [u32; 3]) -> u32 {
    let part = |word: u32, shift: u32, is_signed: bool| {
        let bits = u64::from(word >> shift) & ty.mask();
        if is_signed { ty.signed(bits) } else { bits as i64 }
    };
    let product = |shift| part(x, shift, signs != DotSigns::Unsigned) * part(y, shift, signs == DotSigns::Signed);
    let dot = (0..32).step_by(ty.bits() as usize).map(product).sum::<i64>() as u32;
    match signs {
        _ if !saturates => dot.wrapping_add(addend),
        DotSigns::Unsigned => dot.saturating_add(addend),
        _ => (dot as i32).saturating_add(addend as i32) as u32,
    }
}

#[test]
fn dot_products_agree_with_the_host() {
    let signs = [DotSigns::Unsigned, DotSigns::Signed, DotSigns::Mixed];
    let forms = signs.into_iter().flat_map(|signs| [(signs, false), (signs, true)]);
    let forms: Vec<_> = forms.flat_map(|form| [(form, Type::Byte), (form, Type::Half)]).collect();
    let without_fields = OpSet::DOTS.union(OpSet::of(&[UBitField, IBitField]));
    let chips = [OpSet::EMPTY, OpSet::of(&[MixedDot4, UDot4Sat, IDot4Sat]), OpSet::DOTS, without_fields];
    for seed in 0..80 {
        let inputs = edge_words(&mut Random::new(seed));
        let report = check(Capabilities { missing: chips[seed as usize % 4], ..capabilities() }, &inputs, |b, _| {
            let operands = [0, 1, 2].map(|row| input(b, row));
            for (row, &((signs, saturates), ty)) in (0..).zip(&forms) {
                let dot = match ty {
                    Type::Byte => b.dot_bytes(signs, saturates, operands),
                    _ => b.dot_halves(signs, saturates, operands),
                };
                output(b, row, dot);
            }
        });
        for (row, &((signs, saturates), ty)) in (0..).zip(&forms) {
            let operands = |lane: u32| [0, 1, 2].map(|row| inputs[(row * LANES + lane) as usize]);
            let expected: Vec<_> = (0..LANES).map(|lane| on_the_host(signs, saturates, ty, operands(lane))).collect();
            assert_eq!(report.row(row), expected, "{signs:?} {saturates} {ty}");
        }
    }
}

#[test]
fn a_sum_moves_into_the_dot_product() {
    let report = check(capabilities(), &edge_words(&mut Random::new(1)), |b, _| {
        let operands = [input(b, 0), input(b, 1), b.word(0)];
        let (dot, before) = (b.dot_bytes(DotSigns::Signed, false, operands), input(b, 2));
        let sum = b.iadd(before, dot);
        output(b, 0, sum);
    });
    assert_eq!((report.count(IDot4), report.count(IAdd)), (1, 0));
}
