//! The C API as firmware calls it, and the memory that it is lent.

use crate::records::Header;

pub const OK: u32 = 0;
pub const ARENA_TOO_SMALL: u32 = 6;
pub const OUTPUT_TOO_SMALL: u32 = 7;

/// The start of `struct kshade_request`. The fields past its size count as zero.
#[repr(C)]
struct Request {
    size: u32,
    target: u32,
    source: *const u8,
    source_bytes: usize,
}

#[link(name = "kshade", kind = "static")]
unsafe extern "C" {
    fn kshade_compile(
        request: &Request,
        arena: *mut u8,
        arena_bytes: usize,
        output: *mut u8,
        output_bytes: usize,
        result: *mut u8,
    ) -> u32;
}

/// All of the RAM but a little data, and the stack.
#[repr(C, align(8))]
pub struct Memory {
    result: [u8; 34 << 10],
    pub arena: [u8; 60 << 10],
    pub source: [u8; 16 << 10],
    pub output: [u8; 10 << 10],
    /// Of the last call. It is taken out of the result, as the one field that differs from the host's.
    pub arena_peak: usize,
}

impl Memory {
    pub const ZERO: Self = Self { result: [0; _], arena: [0; _], source: [0; _], output: [0; _], arena_peak: 0 };

    /// Compiles the start of `source` in at most `arena_limit` bytes.
    #[inline(never)]
    pub fn compile(&mut self, header: &Header, target: usize, source_bytes: usize, arena_limit: usize) -> u32 {
        let Self { result, arena, source, output, .. } = self;
        let size = size_of::<Request>() as u32;
        let request = Request { size, target: target as u32, source: source[..source_bytes].as_ptr(), source_bytes };
        let (result, arena_bytes) = (&mut result[..header.result_bytes], arena.len().min(arena_limit));
        result[..4].copy_from_slice(&header.result_bytes.to_le_bytes());
        // SAFETY: each pointer comes with its length.
        let code = unsafe {
            let (arena, result) = (arena.as_mut_ptr(), result.as_mut_ptr());
            kshade_compile(&request, arena, arena_bytes, output.as_mut_ptr(), output.len(), result)
        };
        let peak = defmt::unwrap!(result[header.arena_field..].first_chunk_mut());
        self.arena_peak = usize::from_le_bytes(core::mem::take(peak));
        code
    }

    pub fn result(&self, header: &Header) -> &[u8] {
        &self.result[..header.result_bytes]
    }
}
