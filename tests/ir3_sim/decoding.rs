use kshade::internals::sim::ir3::Chip::*;
use kshade::internals::sim::ir3::disassemble;

use crate::bench::*;

#[test]
fn words_read_as_mesa_wrote_them() {
    for (chip, word, text) in known_words() {
        assert_eq!(disassemble(chip, &word.to_le_bytes()).unwrap(), [text]);
    }
}

#[test]
fn bad_code_is_refused_with_its_place() {
    let mut code = assemble(A630, "nop; end");
    assert_fails(disassemble(A630, &code[..12]), "whole number");
    code[8] |= 1;
    assert_fails(disassemble(A630, &code), "instruction 1 (0300000000000001): stray bits 0x0000000000000001");
}

#[test]
fn a_flipped_bit_never_panics_and_only_decodable_code_runs() {
    for (chip, word, _) in known_words() {
        for bit in 0..64 {
            let code = [word ^ 1 << bit, 0x0300_0000_0000_0000].map(u64::to_le_bytes).concat();
            let (text, outcome) = (disassemble(chip, &code), dispatch_with(&shader(chip, &code), 3));
            assert!(text.is_ok() || outcome.is_err());
        }
    }
}

#[test]
fn a_generation_refuses_what_it_lacks() {
    for (chip, program, cause) in [
        (A530, "(nop3) add.u r0.y, r0.x, 1; end", "(nopN) starts with a6xx"),
        (A530, "shlg r1.x, 16, r0.x, r0.y; end", "shlg starts with a6xx"),
        (A530, "(ul)add.u r1.x, c<a0.x + 1>, r0.x; end", "relative source outside a move"),
        (A530, "cmps.u.lt p0.y, r0.x, 2; end", "beyond p0.x"),
        (A420, "mov.u32u32 r1.x, r48.x; end", "shared register starts with a5xx"),
        (A420, "ldp.u32 r1.x, p[r0.x+4], 1; end", "private memory starts with a5xx"),
        (A330, "ldlv.u32 r1.x, l[1], 1; end", "ldlv starts with a4xx"),
        (A630, "add.u r1.x, c0.x, c0.y; end", "only one source"),
        (A630, "rcp r1.x, c0.x; end", "takes no constant"),
        (A630, "add.u r48.x, r0.x, 1; end", "cannot be used here"),
        (A630, "cbits.b r1.x, r0.x; end", "only halves"),
        (A630, "end; mov.u32u32 r4.x, r0.x", "beyond the footprint"),
        (A630, "mov.u32u32 r1.x, c4.x; end", "beyond the 16 declared"),
    ] {
        assert_fails(vertex(chip, program, &[0]), cause);
    }
}
