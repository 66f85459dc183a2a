//! A kernel for QEMU's aarch64 `virt` board that compiles a shader, prints its code and switches off. It never turns the
//! FPU on. `scripts/test-rust-kernel` builds and boots it.
#![no_std]
#![no_main]

extern crate alloc;

use alloc::boxed::Box;
use alloc::vec;
use core::arch::{asm, global_asm};
use core::fmt::{self, Write};

use kshade::{Compiled, Error, Poll, Request, Source, Target};
use linked_list_allocator::LockedHeap;

const SHADER: &[u8] = include_bytes!("../../shaders/mandelbrot.frag.spv");
const HEAP_BYTES: usize = 16 << 20;
const UART_DATA: *mut u8 = 0x0900_0000 as *mut u8;
const PSCI_SYSTEM_OFF: u64 = 0x8400_0008;

fn compile_and_print() -> Result<(), Error> {
    // A real kernel would yield here, and give true if the task is being killed.
    let should_cancel = || false;
    let request = Request {
        target: Target::Gfx1010,
        source: Source { bytes: SHADER, ..Source::default() },
        poll: Some(Poll::new(&should_cancel)),
        ..Request::default()
    };
    // The kernel allocates, and the compiler only borrows.
    let mut arena = Box::new_uninit_slice(kshade::suggested_arena_bytes(SHADER.len()));
    let mut output = vec![0; 64 << 10];
    // SAFETY: zero is a value of each field. `Box::default` might build it on the stack first.
    let mut result = unsafe { Box::<Compiled>::new_zeroed().assume_init() };
    kshade::compile(&request, &mut arena, &mut output, &mut result)?;

    for word in output[..result.summary.upload_bytes as usize].as_chunks().0 {
        let _ = writeln!(Console, "{:08x}", u32::from_le_bytes(*word));
    }
    Ok(())
}

#[global_allocator]
static HEAP: LockedHeap = LockedHeap::empty();

#[panic_handler]
fn panic(reason: &core::panic::PanicInfo) -> ! {
    let _ = writeln!(Console, "{reason}");
    switch_off()
}

global_asm!(".global _start", "_start:", "ldr x0, =stack_top", "mov sp, x0", "b {}", sym start);

extern "C" fn start() -> ! {
    unsafe extern "C" {
        static mut heap_start: u8;
    }
    // SAFETY: the linker script puts nothing after `heap_start`.
    unsafe { HEAP.lock().init(&raw mut heap_start, HEAP_BYTES) };
    compile_and_print().expect("the shader compiles");
    switch_off()
}

fn switch_off() -> ! {
    // SAFETY: the board's firmware interface does not return from this call.
    unsafe { asm!("hvc 0", in("x0") PSCI_SYSTEM_OFF, options(noreturn)) }
}

struct Console;

impl Write for Console {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        // SAFETY: this is the board's serial port.
        text.bytes().for_each(|byte| unsafe { UART_DATA.write_volatile(byte) });
        Ok(())
    }
}
