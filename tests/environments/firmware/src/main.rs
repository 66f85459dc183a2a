//! The library on a microcontroller with 128 KiB of RAM. `scripts/test-firmware` runs these tests in QEMU.
#![no_std]
#![no_main]

mod compiler;
mod records;
mod stack;

use defmt_semihosting as _;
#[cfg(target_arch = "arm")]
use {cortex_m as _, cortex_m_rt as _};
#[cfg(target_arch = "riscv32")]
use {riscv as _, riscv_rt as _};

#[embedded_test::tests]
mod tests {
    use crate::compiler::{self, Memory};
    use crate::records::Records;
    use crate::stack;
    use core::hint::black_box;
    use defmt::{assert, assert_eq, info};

    const STACK_LIMIT: usize = 4096;

    /// Newly reset, since each test is a boot of its own.
    struct Board {
        memory: &'static mut Memory,
    }

    #[init]
    fn init() -> Board {
        static mut MEMORY: Memory = Memory::ZERO;
        // SAFETY: this runs once a boot.
        Board { memory: unsafe { (&raw mut MEMORY).as_mut_unchecked() } }
    }

    #[test]
    fn shaders_give_the_hosts_bytes_in_a_small_stack(board: Board) {
        let (memory, mut records) = (board.memory, Records::open());
        let (header, mut compiled, mut too_large, mut deepest) = (records.header, 0, 0, 0);
        for shader in 0..header.shaders {
            let source_bytes = records.read_source(&mut memory.source);
            let (mut successes, mut fits) = (0, true);
            for _ in 0..header.families {
                let (target, output_bytes) = (records.number(), records.number());
                let call =
                    source_bytes.map(|bytes| stack::measure(|| memory.compile(&header, target, bytes, usize::MAX)));
                deepest = deepest.max(call.map_or(0, |(_, depth)| depth));
                match call {
                    None | Some((compiler::ARENA_TOO_SMALL | compiler::OUTPUT_TOO_SMALL, _)) => {
                        records.skip(header.result_bytes + output_bytes);
                        fits = false;
                    }
                    Some((code, _)) => {
                        let output = &memory.output[..output_bytes];
                        let is_same = records.go_on_with(memory.result(&header)) && records.go_on_with(output);
                        assert!(is_same, "shader {} differs on target {}, with code {}", shader, target, code);
                        successes += usize::from(code == compiler::OK);
                    }
                }
            }
            compiled += usize::from(successes == header.families);
            too_large += usize::from(!fits);
        }
        info!(
            "of {} shaders, {} compiled for all {} families and {} needed more memory; the deepest stack was {} bytes",
            header.shaders, compiled, header.families, too_large, deepest
        );
        assert!(compiled >= header.required);
        assert!(deepest < STACK_LIMIT);
    }

    #[test]
    fn each_arena_below_the_peak_is_an_error_and_is_not_overrun(board: Board) {
        let (memory, mut records) = (board.memory, Records::open());
        let (header, source_bytes) = (records.header, defmt::unwrap!(records.read_source(&mut memory.source)));
        let target = records.number();
        assert_eq!(memory.compile(&header, target, source_bytes, usize::MAX), compiler::OK);
        let peak = memory.arena_peak;
        for arena_bytes in (0..peak).step_by(61).chain([peak - 1, peak]) {
            memory.arena[..peak + 64].fill(0xa5);
            let expected = if arena_bytes == peak { compiler::OK } else { compiler::ARENA_TOO_SMALL };
            assert_eq!(memory.compile(&header, target, source_bytes, arena_bytes), expected);
            assert!(memory.arena[arena_bytes..peak + 64].iter().all(|&byte| byte == 0xa5));
        }
    }

    /// The script also runs this on a library with the `defmt` feature, and reads the log.
    #[test]
    fn a_shader_compiles_and_an_empty_arena_is_refused(board: Board) {
        let (memory, mut records) = (board.memory, Records::open());
        let (header, source_bytes) = (records.header, defmt::unwrap!(records.read_source(&mut memory.source)));
        let target = records.number();
        assert_eq!(memory.compile(&header, target, source_bytes, usize::MAX), compiler::OK);
        assert_eq!(memory.compile(&header, target, source_bytes, 0), compiler::ARENA_TOO_SMALL);
    }

    #[test]
    fn the_paint_shows_a_deep_stack() {
        #[inline(never)]
        fn go_deep() {
            black_box(&mut [0u8; STACK_LIMIT]);
        }
        let ((), depth) = stack::measure(go_deep);
        assert!((STACK_LIMIT..STACK_LIMIT + 256).contains(&depth), "{}", depth);
    }

    #[test]
    #[should_panic]
    fn other_bytes_are_told_apart() {
        assert!(Records::open().go_on_with(b"not what follows"));
    }
}
