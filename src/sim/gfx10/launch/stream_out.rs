//! The stream-out counters. They find how many whole primitives the buffers have room for, and tell each wave of the VS
//! stage where its vertices go. The stores are the shader's own.

use anyhow::{Context, Result, ensure};

use super::{Gpu, field, flag};
use crate::sim::gfx10::registers::*;

const BUFFERS: u32 = 4;
// In SPI_SHADER_PGM_RSRC2_VS.
const SO_BASE0_EN: u32 = 8;
const SO_EN: u32 = 12;

#[derive(Clone, Debug, Default)]
pub struct StreamOut {
    /// For each buffer, in words: where the command processor last put it, and how far it has come since.
    offsets: [Option<u32>; BUFFERS as usize],
    written: [u32; BUFFERS as usize],
}

/// What a wave of the VS stage is given, if its vertices are to be captured.
#[derive(Clone, Copy, Debug)]
pub struct Primitives {
    pub stream: u32,
    pub corners: usize,
}

impl StreamOut {
    pub fn set_offset(&mut self, buffer: u32, bytes: u32) {
        (self.offsets[buffer as usize], self.written[buffer as usize]) = (Some(bytes / 4), 0);
    }

    /// In bytes.
    pub fn filled_size(&self, buffer: u32) -> Result<u32> {
        let offset = self.offsets[buffer as usize].context("the stream leaves a feedback buffer's offset unset")?;
        Ok(4 * (offset + self.written[buffer as usize]))
    }
}

impl Gpu {
    /// A bit for each buffer that a stream goes to, if stream-out is on for it.
    pub fn buffers_of_stream(&self, stream: u32) -> Result<Option<u32>> {
        let config = self.registers.get(VGT_STRMOUT_CONFIG).unwrap_or(0);
        ensure!(config >> 4 == 0, "only the rasterising of stream 0 is modelled");
        let buffers = flag(config, stream).then(|| self.registers.require(VGT_STRMOUT_BUFFER_CONFIG)).transpose()?;
        Ok(buffers.map(|all| field(all, 4 * stream, 4)))
    }

    /// The SGPRs that `rsrc2` asks for: the configuration, the write index and each offset. Counts the wave's `vertices` in.
    pub(super) fn stream_out_sgprs(
        &mut self,
        rsrc2: u32,
        primitives: Option<Primitives>,
        vertices: usize,
    ) -> Result<Vec<Option<u32>>> {
        let Primitives { stream, corners } = primitives.unwrap_or(Primitives { stream: 0, corners: 1 });
        let enabled = self.buffers_of_stream(stream)?.filter(|_| primitives.is_some()).unwrap_or(0);
        let asked = field(rsrc2, SO_BASE0_EN, BUFFERS);
        ensure!(
            enabled == 0 || flag(rsrc2, SO_EN) && enabled & !asked == 0,
            "a buffer is on, and the shader is not told of it"
        );
        let (mut stored, mut index, mut offsets) =
            ((vertices / corners * corners) as u32, self.poison, [self.poison; 4]);
        let mut strides = Vec::new();
        for buffer in (0..BUFFERS).filter(|&buffer| flag(enabled, buffer)) {
            let read = |register| self.registers.require(register + 16 * buffer);
            let (size, stride) = (read(VGT_STRMOUT_BUFFER_SIZE_0)?, field(read(VGT_STRMOUT_VTX_STRIDE_0)?, 0, 10));
            ensure!(stride != 0, "feedback buffer {buffer} is on, and has no stride");
            let (filled, written) =
                (self.stream_out.filled_size(buffer)? / 4, self.stream_out.written[buffer as usize]);
            stored = stored.min(size.saturating_sub(filled) / stride / corners as u32 * corners as u32);
            (index, offsets[buffer as usize]) = (written / stride, filled - written);
            strides.push((buffer as usize, stride));
        }
        strides.iter().for_each(|&(buffer, stride)| self.stream_out.written[buffer] += stored * stride);
        let count = if enabled == 0 { 0 } else { stored };
        let config = self.poison & !(0x7f << 16 | 3 << 24) | count << 16 | stream << 24;
        let offsets = (0..).zip(offsets).map(|(buffer, offset)| flag(asked, buffer).then_some(offset));
        Ok([config, index].map(|word| flag(rsrc2, SO_EN).then_some(word)).into_iter().chain(offsets).collect())
    }
}

/// Whether a program of the VS stage has stream-out's stores in it.
pub(super) fn stores_vertices(rsrc2: u32) -> bool {
    flag(rsrc2, SO_EN)
}
