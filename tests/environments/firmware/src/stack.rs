//! Measures a call's stack, by painting what is free and seeing how much of the paint is gone.

use core::arch::asm;

const PAINT: u32 = 0x57ac_c0de;

unsafe extern "C" {
    /// The end of the static data, and so the limit of the stack.
    static mut __sheap: u32;
}

/// What `call` returns, and the bytes of stack that it wrote. Its work must be in a function that is not inlined.
#[inline(always)]
pub fn measure<T>(call: impl FnOnce() -> T) -> (T, usize) {
    let (limit, top): (*mut u32, *mut u32);
    // SAFETY: nothing lives between the static data and the stack pointer, and there are no interrupts. The loops are
    // plain, since a call to an iterator would run in the memory that is being painted.
    unsafe {
        limit = &raw mut __sheap;
        cfg_select! {
            target_arch = "arm" => asm!("mov {}, sp", out(reg) top),
            target_arch = "riscv32" => asm!("mv {}, sp", out(reg) top),
        }
        let mut word = top;
        while word > limit {
            word = word.wrapping_sub(1);
            word.write_volatile(PAINT);
        }
        let outcome = call();
        while word < top && word.read_volatile() == PAINT {
            word = word.wrapping_add(1);
        }
        defmt::assert!(word > limit, "the stack ran into the data");
        (outcome, top.addr() - word.addr())
    }
}
