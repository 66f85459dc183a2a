//! Conveniences for programs that have a heap: compiling into owned buffers, and targets by name.

mod names;

use crate::back::Observer;
use crate::{Compiled, Error, ErrorCode, Request};

const FIRST_ARENA_BYTES: usize = 1 << 20;
/// All that the allocator can address.
const MAX_ARENA_BYTES: usize = 1 << 31;
const FIRST_OUTPUT_BYTES: usize = 1 << 16;

/// A compiled shader that owns its bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binary {
    /// The part of the output buffer that is in use.
    pub output: Vec<u8>,
    pub result: Box<Compiled>,
}

impl Binary {
    /// The code, its padding and its constants.
    pub fn upload(&self) -> &[u8] {
        &self.output[..self.result.summary.upload_bytes as usize]
    }

    pub fn code(&self) -> &[u8] {
        &self.output[..self.result.summary.code_bytes as usize]
    }
}

/// [`crate::compile`], with an arena and an output buffer that grow until they are large enough.
pub fn compile(request: &Request) -> Result<Binary, Error> {
    compile_observed(request, None, &mut ())
}

/// [`compile`], in an arena of exactly `arena_bytes` if that is given. `observer` starts afresh with each attempt.
pub fn compile_observed<O: Observer + Default>(
    request: &Request,
    arena_bytes: Option<usize>,
    observer: &mut O,
) -> Result<Binary, Error> {
    let mut arena = Box::new_uninit_slice(arena_bytes.unwrap_or(FIRST_ARENA_BYTES).min(MAX_ARENA_BYTES));
    let (mut output, mut result) = (vec![0; FIRST_OUTPUT_BYTES], Box::default());
    loop {
        *observer = O::default();
        let Err(error) = crate::pipeline::compile_observed(request, &mut arena, &mut output, &mut result, observer)
        else {
            output.truncate(result.summary.output_bytes as usize);
            return Ok(Binary { output, result });
        };
        match error.code {
            ErrorCode::ArenaTooSmall if arena_bytes.is_none() && arena.len() < MAX_ARENA_BYTES => {
                arena = Box::new_uninit_slice((arena.len() * 8).min(MAX_ARENA_BYTES));
            }
            ErrorCode::OutputTooSmall if error.number as usize > output.len() => {
                output.resize(error.number as usize, 0)
            }
            _ => return Err(error),
        }
    }
}
