//! Conveniences for programs that have a heap: compiling, reflecting and launching into owned buffers, and targets by name.

mod names;

use crate::api::{Launch, Reflection, Stream, Written};
use crate::back::Observer;
use crate::{Compiled, Error, ErrorCode, Request};

const FIRST_ARENA_BYTES: usize = 1 << 20;
/// All that the allocator can address.
const MAX_ARENA_BYTES: usize = 1 << 31;
const FIRST_OUTPUT_BYTES: usize = 1 << 16;
const FIRST_STREAM_WORDS: usize = 1 << 11;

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

/// [`crate::reflect`], with an arena that is large enough.
pub fn reflect(request: &Request) -> Result<Box<Reflection>, Error> {
    let arena_bytes = crate::suggested_arena_bytes(request.source.bytes.len()).min(MAX_ARENA_BYTES);
    let mut reflection = Box::default();
    crate::reflect(request, &mut Box::new_uninit_slice(arena_bytes), &mut reflection).map(|()| reflection)
}

/// A stream that owns its words.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Recorded {
    pub commands: Vec<u32>,
    pub data: Vec<u32>,
    pub written: Written,
}

/// [`crate::launch`], with buffers that are as long as it needs.
pub fn record(launch: &Launch, data_address: u64) -> Result<Recorded, Error> {
    let (mut words, mut written) = (FIRST_STREAM_WORDS, Written::default());
    loop {
        let (mut commands, mut data) = (vec![0; words], vec![0; words]);
        match crate::launch(
            launch,
            &mut Stream { commands: &mut commands, data: &mut data, data_address },
            &mut written,
        ) {
            Err(error) if error.code == ErrorCode::OutputTooSmall => words = error.number as usize,
            Err(error) => return Err(error),
            Ok(()) => {
                commands.truncate(written.command_words as usize);
                data.truncate(written.data_words as usize);
                return Ok(Recorded { commands, data, written });
            }
        }
    }
}
