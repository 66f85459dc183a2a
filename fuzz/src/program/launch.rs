//! A program's memories as the inputs and the expectations of a run.

use kshade::api::Stage;
use kshade::internals::sim::case::{Expected, Image, Run, WordType};

use super::evaluate::Machine;
use super::{Jump, Memory, Program, Role, Space};

/// Where the memory with a raw address is: just below a carry into the high word.
pub(super) const RAW_ADDRESS: u64 = 0x1_ffff_ff00;

fn exactly(words: impl IntoIterator<Item = u32>) -> Expected {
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
        let mut run = Run { groups: Some([1; 3]), ..Run::default() };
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
                Space::Input => {
                    run.inputs.extend(locations(memory, &before));
                    run.patch_vertices = (self.stage == Stage::TessControl).then_some(memory.rows);
                }
                Space::Output if memory.role == Role::Decoy => {}
                Space::Output => {
                    run.expect.outputs.extend(locations(memory, after).map(|(at, words)| (at, exactly(words))))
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
        Some(run)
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
