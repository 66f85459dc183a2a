//! Launches a merged geometry shader on groups of primitives, and its copy shader on each vertex that a wave announces.
//! The ring is ordinary memory.

use anyhow::{Result, ensure};

use super::{ExportRules, Gpu, Primitives, Stage, Wave, field, first_lanes, flag, load_vgprs};
use crate::sim::gfx10::Program;
use crate::sim::gfx10::isa::EXEC;
use crate::sim::gfx10::isa::scalar_ops::Message;
use crate::sim::gfx10::registers::*;
use crate::sim::machine::{Emitted, assemble_strips};

/// In SPI_SHADER_PGM_RSRC1_GS.
const GS_VGPR_COMP_CNT: u32 = 29;
// In SPI_SHADER_PGM_RSRC2_GS.
const ES_VGPR_COMP_CNT: u32 = 16;
const OC_LDS_EN: u32 = 18;
const LANES: usize = 64;
/// The ring has the words of so many lanes side by side.
const INTERLEAVED_LANES: usize = 16;
/// Any will do that is not a wave's number.
const FIRST_MESSAGE_ID: u32 = 0xa1;

/// The VGPRs that a vertex or an evaluation shader starts with.
type VertexInputs = [Option<u32>; 4];

#[derive(Clone, Debug, Default)]
pub struct Primitive {
    pub id: u32,
    pub vertices: Vec<VertexInputs>,
}

/// One invocation of the geometry shader.
struct Thread {
    primitive_id: u32,
    invocation: u32,
    /// The numbers of the primitive's vertices in the group.
    vertices: Vec<u32>,
}

#[derive(Default)]
struct Subgroup {
    vertices: Vec<VertexInputs>,
    threads: Vec<Thread>,
}

impl Subgroup {
    /// A vertex that the group has already is used again.
    fn add(&mut self, primitive: &Primitive, invocations: u32) {
        let number = |vertex: &VertexInputs| {
            self.vertices.iter().position(|known| known == vertex).unwrap_or_else(|| {
                self.vertices.push(*vertex);
                self.vertices.len() - 1
            }) as u32
        };
        let vertices: Vec<_> = primitive.vertices.iter().map(number).collect();
        let thread = |invocation| Thread { primitive_id: primitive.id, invocation, vertices: vertices.clone() };
        self.threads.extend((0..invocations).map(thread));
    }
}

/// What the registers say of the ring.
struct Ring {
    bytes: u32,
    invocation_words: u32,
    /// For each stream, in an invocation's words: where it starts, and its length.
    streams: [(u32, u32); 4],
    max_vertices: u32,
    /// Of each primitive that is emitted.
    corners: usize,
}

impl Ring {
    fn read(registers: &RegisterFile) -> Result<Self> {
        let read = |register| registers.require(register);
        let (mode, max_vertices, invocation_words) =
            (read(VGT_GS_MODE)?, read(VGT_GS_MAX_VERT_OUT)?, read(VGT_GSVS_RING_ITEMSIZE)?);
        ensure!(max_vertices <= 1024 >> field(mode, 4, 2), "VGT_GS_MODE.CUT_MODE is for fewer vertices");
        let (mut streams, mut start) = ([(0, 0); 4], 0);
        for (number, stream) in (0..).zip(&mut streams) {
            let end = if number == 3 { invocation_words } else { read(VGT_GSVS_RING_OFFSET_1 + 4 * number)? };
            let words = max_vertices * read(VGT_GS_VERT_ITEMSIZE + 4 * number)?;
            ensure!(start + words == end, "stream {number}'s part of the ring is not the size of all its vertices");
            (*stream, start) = ((start, words), end);
        }
        let (bytes, corners) = (read(VGT_GSVS_RING_SIZE)? << 8, 1 + read(VGT_GS_OUT_PRIM_TYPE)? as usize);
        Ok(Self { bytes, invocation_words, streams, max_vertices, corners })
    }

    /// Waves take the last places, so that a short ring or an ignored offset shows.
    fn offset(&self, wave: usize) -> Result<u32> {
        let used = (wave + 1) as u32 * LANES as u32 * self.invocation_words * 4;
        ensure!(used <= self.bytes, "the ring is too small for a group");
        Ok(self.bytes - used)
    }
}

impl Gpu {
    /// Runs both programs. The first half of the merged one evaluates patches if it has an offset into the off-chip ring.
    pub fn run_primitives(
        &mut self,
        [merged, copy]: [&Program; 2],
        primitives: &[Primitive],
        instance: u32,
        off_chip_offset: Option<u32>,
    ) -> Result<Vec<Emitted>> {
        let (stage, ring) = (self.stage(merged, GS, ExportRules::None)?, Ring::read(&self.registers)?);
        let kinds = [3, 6].map(|low| self.registers.get(VGT_SHADER_STAGES_EN).map(|stages| field(stages, low, 2)));
        let earlier = if off_chip_offset.is_some() { 1 } else { 2 };
        ensure!(kinds == [Some(earlier), Some(2)], "VGT_SHADER_STAGES_EN names other kinds of shader");
        ensure!(stage.lanes() == LANES, "without NGG, a geometry shader runs only in wave64");
        let mut emitted = Vec::new();
        for group in self.subgroups(primitives)? {
            let offset = off_chip_offset.filter(|_| flag(stage.rsrc2, OC_LDS_EN));
            let mut waves = self.geometry_waves(&stage, &group, &ring, offset)?;
            self.group(&stage).run(&mut waves)?;
            for (index, (wave, threads)) in waves.iter().zip(group.threads.chunks(LANES)).enumerate() {
                let first = ring.offset(index)? / 4;
                let inputs = |(word, _): &(u32, Emitted)| [Some(first + word), None, None, None];
                for announced in announced(wave, threads, &ring, 0)?.chunks(copy.wave.lanes()) {
                    let vertices = self.run_vs(copy, &Vec::from_iter(announced.iter().map(inputs)), None, None)?;
                    emitted.extend(vertices.into_iter().zip(announced).map(|(vertex, (_, it))| Emitted {
                        instance,
                        vertex,
                        ..*it
                    }));
                }
                // A copy has no effect but to capture, so it may run again on the vertices of whole primitives.
                for stream in 0..4 {
                    if self.buffers_of_stream(stream)?.is_some() {
                        let all = announced(wave, threads, &ring, stream)?;
                        let vertices =
                            assemble_strips(all.iter().map(|it| (it.1.starts_strip, inputs(it))), ring.corners)
                                .concat();
                        for some in vertices.chunks(copy.wave.lanes() / ring.corners * ring.corners) {
                            self.run_vs(copy, some, None, Some(Primitives { stream, corners: ring.corners }))?;
                        }
                    }
                }
            }
        }
        Ok(emitted)
    }

    /// A group ends with the primitive that brings it to either count.
    fn subgroups(&self, primitives: &[Primitive]) -> Result<Vec<Subgroup>> {
        let read = |register| self.registers.require(register);
        let (sizes, instances) = (read(VGT_GS_ONCHIP_CNTL)?, read(VGT_GS_INSTANCE_CNT)?);
        let invocations = if flag(instances, 0) { field(instances, 2, 7) } else { 1 };
        let (most_vertices, most_threads) = (field(sizes, 0, 11) as usize, field(sizes, 11, 11) * invocations);
        ensure!(most_threads != 0 && most_threads == field(sizes, 22, 10), "VGT_GS_ONCHIP_CNTL disagrees with itself");
        ensure!(read(VGT_ESGS_RING_ITEMSIZE)? == 1, "only vertex numbers that the shader scales are modelled");
        let (mut groups, mut open) = (Vec::new(), Subgroup::default());
        for primitive in primitives {
            open.add(primitive, invocations);
            ensure!(open.vertices.len().max(open.threads.len()) <= 4 * LANES, "a group has more than four waves");
            if open.vertices.len() >= most_vertices || open.threads.len() == most_threads as usize {
                groups.push(std::mem::take(&mut open));
            }
        }
        groups.extend(Some(open).filter(|it| !it.threads.is_empty()));
        Ok(groups)
    }

    fn geometry_waves(&self, stage: &Stage, group: &Subgroup, ring: &Ring, off_chip: Option<u32>) -> Result<Vec<Wave>> {
        let (poison, counts) = (self.poison, [group.vertices.len(), group.threads.len()]);
        stage.check_residency(counts[0].max(counts[1]))?;
        let address = [0, 4].map(|half| self.user_data(SPI_SHADER_USER_DATA_ADDR_LO_GS + half));
        let mut waves = Vec::new();
        for (index, first) in (0..counts[0].max(counts[1])).step_by(LANES).enumerate() {
            let [vertices, threads] = counts.map(|count| count.saturating_sub(first).min(LANES));
            let id = FIRST_MESSAGE_ID + index as u32;
            let info = (vertices | threads << 8 | index << 24) as u32 | id << 16;
            let scratch = if stage.has_scratch { stage.scratch_offset(index) } else { poison };
            let system = [ring.offset(index)?, info, off_chip.unwrap_or(poison), scratch, poison, poison];
            let sgprs = address.iter().chain(&system).chain(&stage.user_sgprs).copied();
            let mut wave = stage.wave_with(index, first_lanes(vertices.max(threads)), sgprs);
            // A merged program builds EXEC itself.
            wave.sgprs[EXEC as usize..].fill(poison);
            wave.message_id = (threads != 0).then_some(id);
            for lane in 0..vertices.max(threads) {
                let own = group.threads.get(first + lane).map(|thread| thread_vgprs(stage, thread)).unwrap_or_default();
                let earlier = group.vertices.get(first + lane).copied().unwrap_or_default();
                let earlier = &earlier[..=field(stage.rsrc2, ES_VGPR_COMP_CNT, 2) as usize];
                load_vgprs(&mut wave, lane, &[&own, earlier].concat())?;
            }
            waves.push(wave);
        }
        Ok(waves)
    }
}

fn thread_vgprs(stage: &Stage, thread: &Thread) -> [Option<u32>; 5] {
    let pair = |first: usize| {
        let high = thread.vertices.get(first + 1).unwrap_or(&stage.setup.poison);
        thread.vertices.get(first).map(|low| low | high << 16)
    };
    let mut all = [pair(0), pair(2), Some(thread.primitive_id), Some(thread.invocation), pair(4)];
    if thread.vertices.len() < 6 {
        all[1 + field(stage.rsrc1, GS_VGPR_COMP_CNT, 2) as usize..].fill(None);
    }
    all
}

/// A stream's vertices that a wave's messages told of, lane after lane, each with its first word in the wave's part of the ring.
fn announced(wave: &Wave, threads: &[Thread], ring: &Ring, stream: u32) -> Result<Vec<(u32, Emitted)>> {
    ensure!(
        wave.messages.last().is_some_and(|it| it.0 == Message::Done),
        "hazard: the wave never says that it is done"
    );
    let ((start, words), mut all) = (ring.streams[stream as usize], Vec::new());
    for (lane, &Thread { primitive_id, .. }) in threads.iter().enumerate() {
        let (mut count, mut starts_strip) = (0, true);
        for &(message, _) in wave.messages.iter().filter(|(_, lanes)| lanes >> lane & 1 != 0) {
            if message == Message::Emit(stream) {
                ensure!(count < ring.max_vertices, "an invocation emits more than VGT_GS_MAX_VERT_OUT");
                let row = (lane / INTERLEAVED_LANES) as u32 * words + count;
                let word = start * LANES as u32 + row * INTERLEAVED_LANES as u32 + (lane % INTERLEAVED_LANES) as u32;
                all.push((word, Emitted { primitive_id, starts_strip, ..Emitted::default() }));
                (count, starts_strip) = (count + 1, ring.corners == 1);
            }
            starts_strip |= message == Message::Cut(stream);
        }
    }
    Ok(all)
}
