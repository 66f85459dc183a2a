//! A program's memories as the inputs and the expectations of a run.

use kshade::api::Stage;
use kshade::internals::sim::case::{Dim, Expected, ExpectedVertex, Image, Run, WordType};

use super::evaluate::{Emitted, Machine};
use super::feedback::Vertex;
use super::operators::Need;
use super::{Jump, Memory, Program, Role, Space};

/// Where the memory with a raw address is: just below a carry into the high word.
pub(super) const RAW_ADDRESS: u64 = 0x1_ffff_ff00;
const FIRST_COLOR_TARGET: &str = "SAMP[128]";

pub(super) fn exactly(words: impl IntoIterator<Item = u32>) -> Expected {
    Expected { word_type: WordType::U32, words: words.into_iter().map(Some).collect(), ..Expected::default() }
}

/// Each location of an input or an output, with its words for one vertex after another.
fn locations<'a>(memory: &'a Memory, words: &'a [u32]) -> impl Iterator<Item = (u32, Vec<u32>)> + 'a {
    (0..memory.length).map(move |element| {
        let vectors = words.chunks(4).skip(element as usize).step_by(memory.length as usize);
        (memory.slot + element, vectors.flatten().copied().collect())
    })
}

impl Program {
    /// A run with what it must give, unless the program takes too long.
    pub fn run(&self) -> Option<Run> {
        let machine = Machine::run(self)?;
        let mut run = Run { groups: Some([1; 3]), patch_vertices: self.patch_vertices(), ..Run::default() };
        for (memory, after) in self.memories.iter().zip(&machine.memories) {
            let before = memory.contents.clone();
            match memory.space {
                Space::Private | Space::Shared => {}
                Space::Storage | Space::Raw => {
                    if memory.role != Role::Decoy {
                        run.expect.buffers.insert(self.key(memory), exactly(after.iter().copied()));
                    }
                    run.buffers.insert(self.key(memory), before);
                }
                Space::Uniform if memory.rows == 1 => _ = run.buffers.insert(self.key(memory), before),
                Space::Uniform => {
                    let rows = before.chunks(4 * memory.length as usize).enumerate();
                    run.buffers.extend(rows.map(|(row, words)| (format!("{}[{row}]", self.key(memory)), words.into())));
                }
                Space::Push => run.push = before,
                Space::Input => run.inputs.extend(locations(memory, &before)),
                Space::Output if memory.role == Role::Decoy || self.stage == Stage::Geometry || self.is_unread() => {}
                Space::Output => {
                    run.expect.outputs.extend(locations(memory, after).map(|(at, words)| (at, exactly(words))))
                }
                Space::Framebuffer => {
                    let image = Image { dim: Dim::D2Array, size: [1; 3], texels: before, ..Image::default() };
                    run.textures.insert(FIRST_COLOR_TARGET.into(), image);
                }
                Space::Texture => {
                    let size = [memory.length, memory.rows, 1];
                    let image = Image { word_type: WordType::U32, size, texels: before, ..Image::default() };
                    run.textures.insert(self.key(memory), image);
                }
            }
        }
        if machine.jumps[0] == Some(Jump::Kill) {
            run.expect.discarded = true;
            run.expect.outputs.clear();
        }
        if self.has(Need::LaunchedSize) {
            run.builtins.insert("WorkgroupSize".into(), vec![self.lanes, 1, 1]);
        }
        if self.stage == Stage::Geometry {
            let rasterised = machine.emitted.iter().flatten().filter(|it| it.stream == 0);
            run.expect.emitted = Some(rasterised.map(|it| self.expected(it)).collect());
        }
        match &self.capturing {
            Some(capturing) if self.stage == Stage::Geometry => capturing.expect(&self.primitives(&machine), &mut run),
            Some(capturing) => capturing.expect(&[(0, vec![&machine.vertex(0)])], &mut run),
            None => {}
        }
        Some(run)
    }

    fn expected(&self, emitted: &Emitted) -> ExpectedVertex {
        let owned = self.memories.iter().filter(|it| (it.space, it.role) == (Space::Output, Role::Owned));
        let output = |at: u32| {
            let is_read = |component| self.capturing.as_ref().is_none_or(|it| it.passes_on(at, component));
            let words =
                (0..).zip(emitted.vertex[at as usize]).map(|(component, word)| is_read(component).then_some(word));
            (at, Expected { words: words.collect(), ..exactly([]) })
        };
        let outputs = owned.flat_map(|it| it.slot..it.slot + it.length).map(output);
        ExpectedVertex { new_strip: emitted.starts_strip, outputs: outputs.collect(), ..ExpectedVertex::default() }
    }

    /// The whole primitives of a geometry shader's strips, each with its stream. Only points have any but the first.
    fn primitives<'m>(&self, machine: &'m Machine) -> Vec<(u32, Vec<&'m Vertex>)> {
        let strips = machine.emitted.iter().flat_map(|lane| lane.chunk_by(|_, next| !next.starts_strip));
        let primitive = |(index, corners): (usize, &'m [Emitted])| {
            let mut vertices = Vec::from_iter(corners.iter().map(|it| &it.vertex));
            if corners.len() == 3 && index % 2 == 1 {
                vertices.swap(1, 2);
            }
            (corners[0].stream, vertices)
        };
        strips.flat_map(|strip| strip.windows(self.corners as usize).enumerate()).map(primitive).collect()
    }

    fn key(&self, memory: &Memory) -> String {
        match memory.space {
            Space::Raw => format!("{RAW_ADDRESS:#x}"),
            _ if !self.is_tgsi => format!("0.{}", memory.slot),
            Space::Uniform => format!("CONST[{}]", memory.slot),
            Space::Texture => format!("SAMP[{}]", memory.slot),
            _ => format!("BUFFER[{}]", memory.slot),
        }
    }
}
