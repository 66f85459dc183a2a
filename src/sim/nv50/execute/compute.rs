//! Launches a grid of blocks. The warps of a block take turns, and meet at barriers.

use anyhow::{Context, Result, ensure};

use super::super::instruction::ProgramKind;
use super::super::methods::compute::*;
use super::data::Shared;
use super::program::Program;
use super::warp::{Warp, take_turns};
use super::{Gpu, WARP_LANES};

const MAX_THREADS: u32 = 512;
const MAX_BLOCK_DEPTH: u32 = 64;
const MAX_SHARED_BYTES: u32 = 0x4000;
const SHARED_GRAIN: u32 = 64;
/// Registers are handed out to pairs of warps.
const REGISTER_GRAIN_THREADS: u32 = 64;

impl Gpu<'_> {
    /// Runs the two-dimensional grid of `GRIDDIM`, as the `LAUNCH` method does.
    pub fn launch(&mut self) -> Result<()> {
        let program = Program::load(self, ProgramKind::Compute)?;
        let methods = &self.methods;
        let (area, grid) = (methods.required(BLOCKDIM_XY)?, methods.required(GRIDDIM)?);
        let size = [area & 0xffff, area >> 16, methods.required(BLOCKDIM_Z)?];
        let threads = size.into_iter().fold(1, u32::saturating_mul);
        ensure!((1..=MAX_THREADS).contains(&threads) && size[2] <= MAX_BLOCK_DEPTH, "a block cannot be {size:?}");
        let allocation = methods.required(BLOCK_ALLOC)?;
        ensure!(allocation & 0xffff == threads, "BLOCK_ALLOC does not have the block's {threads} threads");
        ensure!(methods.required(BLOCKDIM_LATCH)? == 1, "the block size was not latched");
        let registers = threads.next_multiple_of(REGISTER_GRAIN_THREADS) * program.registers;
        ensure!(
            registers <= self.chip.register_file(),
            "a block needs {registers} registers, more than the {:?} has",
            self.chip
        );

        let mut header = vec![size[0] << 16, size[1] | size[2] << 16, grid, 0];
        for index in 0..methods.required(USER_PARAM_COUNT)? >> 8 & 0xff {
            header.push(methods.required(USER_PARAM + 4 * index)?);
        }
        let shared_bytes = methods.required(SHARED_SIZE)?;
        let fits = (header.len() as u32 * 4..=MAX_SHARED_BYTES).contains(&shared_bytes);
        ensure!(fits && shared_bytes.is_multiple_of(SHARED_GRAIN), "SHARED_SIZE cannot be {shared_bytes}");
        header.resize(shared_bytes as usize / 4, self.poison);

        for (x, y) in (0..grid >> 16).flat_map(|y| (0..grid & 0xffff).map(move |x| (x, y))) {
            header[3] = x | y << 16;
            let (warps, shared) =
                (start_warps(&program, size, self.poison), Shared { words: header.clone(), locks: Vec::new() });
            self.run_block(warps, shared, allocation >> 16 & 0xff).with_context(|| format!("in block ({x}, {y})"))?;
        }
        Ok(())
    }

    fn run_block(&mut self, mut warps: Vec<Warp>, mut shared: Shared, barriers: u32) -> Result<()> {
        loop {
            take_turns(self, &mut warps, &mut shared)?;
            // Warps that have ended no longer count.
            let waiting: Vec<u8> = warps.iter_mut().filter_map(|warp| warp.barrier.take()).collect();
            let Some(&barrier) = waiting.first() else { break };
            ensure!(u32::from(barrier) < barriers, "barrier {barrier} is beyond the {barriers} in BLOCK_ALLOC");
            ensure!(waiting.iter().all(|&other| other == barrier), "warps wait at different barriers for ever");
        }
        ensure!(shared.locks.is_empty(), "a word of s[] is still locked at the end");
        Ok(())
    }
}

/// Each thread starts with its position in the block packed into `$r0`.
fn start_warps(program: &Program, [width, height, depth]: [u32; 3], poison: u32) -> Vec<Warp<'_>> {
    let id = |thread| (thread % width) | (thread / width % height) << 16 | (thread / (width * height)) << 26;
    let ids: Vec<u32> = (0..width * height * depth).map(id).collect();
    let start = |(number, ids): (usize, &[u32])| {
        let mut warp = Warp { number, ..Warp::new(program, u32::MAX >> (WARP_LANES - ids.len()), poison) };
        warp.registers[0][..ids.len()].copy_from_slice(ids);
        warp
    };
    ids.chunks(WARP_LANES).enumerate().map(start).collect()
}
