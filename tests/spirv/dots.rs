//! Integer dot products, against sums of 128-bit integers.

use crate::common::{Shader, exact};
use crate::shaders::*;

/// The vectors are the first `count` numbers of `bits` each in `%a` and `%b`, or with a `count` of one, packed bytes.
fn check(bits: u32, count: u32, result_bits: u32) {
    let number = |word: u32, bits: u32, is_signed: bool| {
        let raised = u64::from(word) << (64 - bits);
        if is_signed { i128::from(raised as i64 >> (64 - bits)) } else { i128::from(raised >> (64 - bits)) }
    };
    for (name, signs) in [("U", [false; 2]), ("S", [true; 2]), ("SU", [true, false])] {
        for saturates in [false, true] {
            let (result, whole) = (format!("(TypeInt {result_bits} 0)"), format!("(TypeVector (TypeInt {bits} 0) 4)"));
            let vector = |of: &str| match count {
                1 => format!("(Bitcast %uint (UConvert {whole} {of}))"),
                _ => {
                    let components = "0 1 2 3"[..count as usize * 2 - 1].to_owned();
                    format!(
                        "(VectorShuffle (TypeVector (TypeInt {bits} 0) {count}) (UConvert {whole} {of}) (ConstantNull {whole}) {components})"
                    )
                }
            };
            let (suffix, accumulator) =
                if saturates { ("AccSat", format!("(UConvert {result} %z)")) } else { ("", String::new()) };
            let body = format!(
                "%dot = {name}Dot{suffix} {result} {} {} {accumulator} {}
                %words = Bitcast %uvec2 (UConvert (TypeInt 64 0) %dot); Store %out (CompositeConstruct %uvec4 %words %words)",
                vector("%a"),
                vector("%b"),
                if count == 1 { "0" } else { "" }
            );
            println!("{body}");
            let top = 1u32 << (result_bits.min(32) - 1);
            let inputs = [([3, 5, 7, 11], [2, 4, 6, 8]), ([!2, 5, 0, 1], [9, 1, 3, 2]), ([3, 1, 0, 0], [!8, 1, 0, 0])];
            let runs = inputs.into_iter().flat_map(|(a, b)| {
                [1, top - 2, top + 2, !1].map(|addend| {
                    let products = (0..if count == 1 { 4 } else { count as usize })
                        .map(|at| number(a[at], bits, signs[0]) * number(b[at], bits, signs[1]));
                    let mut sum: i128 = products.sum();
                    if saturates {
                        let least = if signs[0] { -1 << (result_bits - 1) } else { 0 };
                        sum += number(addend, result_bits, signs[0]);
                        sum = sum.clamp(least, least + (1 << result_bits) - 1);
                    }
                    let sum = sum as u64 & u64::MAX >> (64 - result_bits);
                    attributes(&[a, b, [addend; 4]], exact([sum as u32, (sum >> 32) as u32]))
                })
            });
            runs.fold(on_words("Capability DotProduct; Capability DotProductInputAll", &body), Shader::run).check();
        }
    }
}

#[test]
fn of_bytes() {
    for (count, result_bits) in [(1, 32), (1, 16), (4, 32), (3, 64)] {
        check(8, count, result_bits);
    }
}

#[test]
fn of_wider_numbers() {
    for (bits, count, result_bits) in [(16, 2, 32), (16, 3, 32), (16, 4, 64), (32, 2, 64)] {
        check(bits, count, result_bits);
    }
}
