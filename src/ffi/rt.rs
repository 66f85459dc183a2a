//! The panic handler of a static library. It calls a function that exists nowhere, so a program links only if the
//! optimiser has removed every path to a panic.

unsafe extern "C" {
    safe fn kshade_may_panic() -> !;
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    kshade_may_panic()
}
