//! A function for each way to break a proof. `scripts/prove` must find every one of these faults.
#![no_std]

#[path = "../../src/ffi/rt.rs"]
mod rt;

use core::arch::asm;
use core::hint::black_box;

unsafe extern "C" {
    safe fn malloc(bytes: usize) -> *mut u8;
}

#[unsafe(no_mangle)]
extern "C" fn harmless(a: f32, b: f32) -> u32 {
    hold::<512>(|| ());
    (a * b).to_bits()
}

#[unsafe(no_mangle)]
extern "C" fn panics(table: &[u32; 4], index: usize) -> u32 {
    table[index]
}

#[unsafe(no_mangle)]
extern "C" fn allocates() -> *mut u8 {
    malloc(8)
}

#[unsafe(no_mangle)]
extern "C" fn keeps_a_pool() -> *mut [u8; 64] {
    static mut POOL: [u8; 64] = [0; 64];
    &raw mut POOL
}

/// The directive for an instruction of 32 bits. Those below have the same bits in Thumb code.
#[cfg(target_arch = "arm")]
macro_rules! arm_word {
    () => {
        cfg_select! {
            target_feature = "thumb-mode" => ".inst.w ",
            _ => ".inst ",
        }
    };
}

// The targets have no FPU, so most of their assemblers take its instructions only as numbers.
#[unsafe(no_mangle)]
extern "C" fn computes_a_float() {
    unsafe {
        cfg_select! {
            target_arch = "x86_64" => asm!("fldz"),
            target_arch = "aarch64" => asm!(".inst 0x1e202800"), // fadd s0, s0, s0
            target_arch = "arm" => asm!(concat!(arm_word!(), "0xee300a00")), // vadd.f32 s0, s0, s0
            target_arch = "riscv32" => asm!(".insn 0x00007053"), // fadd.s ft0, ft0, ft0
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn moves_a_float_register() {
    unsafe {
        cfg_select! {
            target_arch = "x86_64" => asm!("movaps xmm0, [rsp]"),
            target_arch = "aarch64" => asm!(".inst 0x3dc003e0"), // ldr q0, [sp]
            target_arch = "arm" => asm!(concat!(arm_word!(), "0xed9d0b00")), // vldr d0, [sp]
            target_arch = "riscv32" => asm!(".insn 0x00012007"), // flw ft0, 0(sp)
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn has_a_large_frame() {
    hold::<1100>(|| ());
}

#[unsafe(no_mangle)]
extern "C" fn formats(number: u32) {
    black_box(format_args!("{number}"));
}

#[unsafe(no_mangle)]
extern "C" fn calls_deep() {
    hold::<900>(|| hold::<901>(|| hold::<902>(|| hold::<903>(|| hold::<904>(|| ())))));
}

#[unsafe(no_mangle)]
extern "C" fn recurses(depth: u32) -> u32 {
    if depth == 0 { 0 } else { black_box(recurses(depth - 1)) }
}

#[unsafe(no_mangle)]
extern "C" fn calls_indirectly(function: extern "C" fn() -> u32) -> u32 {
    !function()
}

#[unsafe(no_mangle)]
extern "C" fn jumps_indirectly(function: extern "C" fn()) {
    function();
}

/// Keeps `BYTES` on the stack while `inner` runs.
#[inline(never)]
fn hold<const BYTES: usize>(inner: impl Fn()) {
    let mut bytes = [0u8; BYTES];
    black_box(&mut bytes);
    inner();
    black_box(&mut bytes);
}
