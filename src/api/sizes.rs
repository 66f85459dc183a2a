//! How large an arena to lend, from the length of the source. With a previous stage, add the two lengths. The figures
//! come from `benches/arena_sizes.rs`, with room to spare.

/// An arena for a first try. It serves unless the shader grows many times over: by inlining, by unrolling, or by a long
/// array on a chip without scratch memory.
///
/// ```
/// # use kshade::{Compiled, ErrorCode, Request, Source, Target};
/// let source = Source { bytes: include_bytes!("../../examples/shaders/mandelbrot.frag.spv"), ..Source::default() };
/// let request = Request { target: Target::Gfx1010, source, ..Request::default() };
/// let (mut output, mut result) = ([0; 4096], Compiled::default());
/// let mut compile_in = |bytes| kshade::compile(&request, &mut Box::new_uninit_slice(bytes), &mut output, &mut result);
///
/// match compile_in(kshade::usual_arena_bytes(source.bytes.len())) {
///     Err(error) if error.code == ErrorCode::ArenaTooSmall => compile_in(kshade::suggested_arena_bytes(source.bytes.len())),
///     outcome => outcome,
/// }?;
/// # Ok::<(), kshade::Error>(())
/// ```
pub const fn usual_arena_bytes(source_bytes: usize) -> usize {
    source_bytes.saturating_mul(160).saturating_add(96 << 10)
}

/// An arena that has served every shader tried, on every target. It adds up to 12 MiB for such growth. No length
/// bounds that of a hostile shader, so even this can be too small, which is an error like any other.
pub const fn suggested_arena_bytes(source_bytes: usize) -> usize {
    let inlined = if source_bytes < 6 << 10 { source_bytes << 11 } else { 12 << 20 };
    usual_arena_bytes(source_bytes).saturating_add(inlined)
}
