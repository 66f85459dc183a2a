//! Transform feedback on an a6xx. The VPC copies locations of the varying storage to buffers, as a program in its own
//! RAM says. Each buffer's offset lives in a register, which `FLUSH_SO` writes to memory.

use anyhow::{Context, Result, ensure};

use super::varyings::Locations;
use crate::sim::ir3::Chip;
use crate::sim::ir3::state::Registers;
use crate::sim::ir3::state::fields::{bit, bits};
use crate::sim::memory::Memory;
use crate::sim::raster;

pub const VPC_SO_CNTL: u32 = 0x9216;
pub const VPC_SO_PROG: u32 = 0x9217;
pub const BUFFERS: u32 = 4;
pub const STREAMS: usize = 4;
/// A word of the program covers two locations of one stream.
const STREAM_WORDS: usize = 64;
const RESET: u32 = 1 << 16;
const VPC_SO_STREAM_CNTL: u32 = 0x9305;
// A buffer's registers.
const BASE: u32 = 0;
const SIZE: u32 = 2;
const STRIDE: u32 = 3;
const OFFSET: u32 = 4;
const FLUSH_BASE: u32 = 5;
const ADDRESS_ALIGNMENT: u64 = 32;

fn register(buffer: u32, which: u32) -> u32 {
    0x921a + 7 * buffer + which
}

fn address(registers: &Registers, name: &'static str, offset: u32) -> Result<u64> {
    let address = registers.address(Chip::A630, name, offset)?;
    ensure!(address.is_multiple_of(ADDRESS_ALIGNMENT), "{name}, {address:#x}, is not aligned");
    Ok(address)
}

/// Whether a draw would capture.
pub fn is_on(registers: &Registers) -> Result<bool> {
    Ok(registers.get(bit("VPC_SO_DISABLE", 0x9306, 0))? == 0 && enabled_streams(registers)? != 0)
}

fn enabled_streams(registers: &Registers) -> Result<u32> {
    registers.get(bits("VPC_SO_STREAM_CNTL.STREAM_ENABLE", VPC_SO_STREAM_CNTL, 15, 18))
}

/// Where `FLUSH_SO` writes for a buffer, and what: the offset, in words.
pub fn flushed(registers: &Registers, buffer: u32) -> Result<(u64, u32)> {
    let offset = registers.word("VPC_SO_BUFFER_OFFSET", register(buffer, OFFSET))?;
    Ok((address(registers, "VPC_SO_FLUSH_BASE", register(buffer, FLUSH_BASE))?, offset / 4))
}

/// The program's RAM.
#[derive(Default)]
pub struct ProgramRam {
    /// Empty until it is reset, since it holds an earlier draw's program.
    words: Vec<u32>,
    next: usize,
}

impl ProgramRam {
    pub fn control(&mut self, value: u32) {
        if value & RESET != 0 {
            self.words = vec![0; STREAMS * STREAM_WORDS];
        }
        self.next = value as usize % (STREAMS * STREAM_WORDS);
    }

    pub fn append(&mut self, value: u32) {
        if let Some(word) = self.words.get_mut(self.next) {
            *word = value;
        }
        self.next += 1;
    }

    /// Each location that a stream captures, with its buffer and its byte in a vertex.
    fn copies(&self, stream: usize) -> impl Iterator<Item = (usize, u32, u64)> {
        let halves = self.words[stream * STREAM_WORDS..][..STREAM_WORDS].iter().flat_map(|&word| [word, word >> 12]);
        let enabled = halves.enumerate().filter(|(_, half)| half >> 11 & 1 == 1);
        enabled.map(|(location, half)| (location, half & 3, u64::from(half & 0x7fc)))
    }
}

/// In bytes.
struct Buffer {
    number: u32,
    stream: usize,
    base: u64,
    size: u64,
    stride: u64,
    offset: u64,
    /// Each location that it takes, and its place in a vertex.
    copies: Vec<(usize, u64)>,
}

/// What a draw captures.
#[derive(Default)]
pub struct Capture(Vec<Buffer>);

impl Capture {
    pub fn new(registers: &Registers, program: &ProgramRam) -> Result<Self> {
        if !is_on(registers)? {
            return Ok(Self::default());
        }
        ensure!(!program.words.is_empty(), "VPC_SO_CNTL has not reset the program of transform feedback");
        let (streams, mut buffers) = (enabled_streams(registers)?, Vec::new());
        for number in 0..BUFFERS {
            let field = bits("VPC_SO_STREAM_CNTL.BUF_STREAM", VPC_SO_STREAM_CNTL, 3 * number, 3 * number + 2);
            let Some(stream) = registers.get(field)?.checked_sub(1) else { continue };
            ensure!(stream < STREAMS as u32, "buffer {number} takes stream {stream}, and there is none");
            let bytes = |name, which| registers.word(name, register(number, which)).map(|word| u64::from(word & !3));
            buffers.push(Buffer {
                number,
                stream: stream as usize,
                base: address(registers, "VPC_SO_BUFFER_BASE", register(number, BASE))?,
                size: bytes("VPC_SO_BUFFER_SIZE", SIZE)?,
                stride: 4 * u64::from(registers.get(bits("VPC_SO_BUFFER_STRIDE", register(number, STRIDE), 0, 9))?),
                offset: bytes("VPC_SO_BUFFER_OFFSET", OFFSET)?,
                copies: Vec::new(),
            });
        }
        buffers.retain(|buffer| streams >> buffer.stream & 1 == 1);
        for Buffer { number, offset, size, .. } in &buffers {
            ensure!(offset <= size, "buffer {number} starts past its size, and what the chip does then is not known");
        }
        for stream in (0..STREAMS).filter(|stream| streams >> stream & 1 == 1) {
            for (location, number, place) in program.copies(stream) {
                let buffer = buffers.iter_mut().find(|it| (it.number, it.stream) == (number, stream));
                let buffer =
                    buffer.with_context(|| format!("stream {stream} writes buffer {number}, which is not its own"))?;
                ensure!(place < buffer.stride, "location {location} lies beyond the stride of buffer {number}");
                buffer.copies.push((location, place));
            }
        }
        Ok(Self(buffers))
    }

    /// Writes each primitive that all of the stream's buffers have room for. `primitives` index `vertices`.
    pub fn write(
        &mut self,
        stream: usize,
        primitives: Vec<Vec<usize>>,
        vertices: &[Locations],
        memory: &mut Memory,
    ) -> Result<()> {
        let mut own: Vec<_> = self.0.iter_mut().filter(|buffer| buffer.stream == stream).collect();
        for corners in primitives.into_iter().map(raster::without_adjacency) {
            if own.iter().any(|buffer| buffer.offset + corners.len() as u64 * buffer.stride > buffer.size) {
                continue;
            }
            for buffer in &mut own {
                for &corner in &corners {
                    for &(location, place) in &buffer.copies {
                        let word = vertices[corner].get(location).copied().flatten();
                        let word =
                            word.with_context(|| format!("location {location} is captured, and no link fills it"))?;
                        memory.store(buffer.base + buffer.offset + place, &word.to_le_bytes())?;
                    }
                    buffer.offset += buffer.stride;
                }
            }
        }
        Ok(())
    }

    /// Leaves each buffer's offset in its register, and gives the buffers that now need a flush, a bit each.
    pub fn finish(self, registers: &mut Registers) -> u32 {
        self.0.iter().for_each(|it| registers.write(register(it.number, OFFSET), u32::MAX, it.offset as u32));
        self.0.iter().map(|buffer| 1 << buffer.number).sum()
    }
}
