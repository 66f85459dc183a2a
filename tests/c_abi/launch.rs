//! Runs what `examples/c/launch.c` submits. The simulators get its memory and its ranges of commands, and nothing else.

use std::collections::BTreeMap;
use std::process::Command;

use kshade::Target;
use kshade::api::Splice;
use kshade::internals::sim;
use kshade::internals::sim::machine::{Machine, Submission, Trace};
use kshade::internals::sim::memory::{Memory, Permission};
use kshade::internals::sim::raster::Rasterizer;

use crate::programs::{build, output};

const POISON: u32 = 0x7fed_bad5;
/// Each instance covers four by four pixels, so a pixel is a texel.
const TARGET_SIZE: [u32; 2] = [8, 4];

/// The lines of the example's output that start with `label`, each with its number and the numbers that follow.
fn lines<'p>(printed: &'p str, label: &'p str) -> impl Iterator<Item = (usize, Vec<u64>)> + 'p {
    let numbers = |rest: &str| rest.split_whitespace().map(|word| u64::from_str_radix(word, 16).unwrap()).collect();
    printed.lines().enumerate().filter_map(move |(at, line)| Some((at, numbers(line.strip_prefix(label)?))))
}

/// Each submission starts on a GPU that no one has set up, with the memory as the example left it.
fn run_submissions(target: Target, printed: &str) -> Vec<(Trace, Memory)> {
    let (_, image) = lines(printed, "memory").next().unwrap();
    let bytes: Vec<u8> = image[1..].iter().flat_map(|&word| (word as u32).to_le_bytes()).collect();
    let run = |(line, workspace): (usize, Vec<u64>)| {
        let mut memory = Memory::new(0);
        memory.map_at(image[0], "the example's memory", bytes.clone(), Permission::ReadWrite);
        memory.lend_at(workspace[0], workspace[1]);
        let queued = lines(printed, "queue").skip_while(|&(at, _)| at < line).zip(line + 1..);
        let (mut commands, mut splices) = (Vec::new(), Vec::new());
        // The example's own commands follow each other in memory, and any other range is a splice.
        let mut next = None;
        for ((_, range), _) in queued.take_while(|((at, _), due)| at == due) {
            let (address, words) = (range[0], range[1] as u32);
            if next.is_none_or(|next| next == address) {
                commands.extend(memory.read_words(address, words as usize).unwrap());
                next = Some(address + 4 * u64::from(words));
            } else {
                splices.push(Splice { address, words, position: commands.len() as u32, repeats: 1, period: 0 });
            }
        }
        let mut machine = Machine { rasterizer: Rasterizer::Viewport(TARGET_SIZE), ..Machine::new(memory, POISON) };
        let trace = sim::execute(target, Submission { commands: &commands, splices: &splices }, &mut machine);
        (trace.unwrap_or_else(|error| panic!("{target}: {error:#}")), machine.memory)
    };
    lines(printed, "submit").map(run).collect()
}

fn picture(trace: &Trace) -> BTreeMap<[i32; 2], [u8; 4]> {
    let mut picture = BTreeMap::new();
    for (quad, pixels) in &trace.fragments {
        for (place, pixel) in (0..).map(|pixel| quad.place(pixel)).zip(pixels).filter(|(_, pixel)| pixel.alive) {
            let color = pixel.colors[&0].map(|word| (f32::from_bits(word.unwrap()) * 255.0).round() as u8);
            assert_eq!(picture.insert(place, color), None, "{place:?} was drawn twice");
        }
    }
    picture
}

#[test]
fn the_example_draws_and_dispatches_on_each_family() {
    let program = build(&["launch", "shaders"]);
    let pixels = (0..8).flat_map(|x| (0..4).map(move |y| [x, y]));
    let expected: BTreeMap<_, _> = pixels.map(|[x, y]| ([x, y], [85 * (x as u8 % 4), 85 * y as u8, 0, 255])).collect();
    for target in [Target::Gfx1030, Target::A618, Target::Nva3] {
        let printed = output(Command::new(&program).arg(target.to_string()));
        let [(drawn, _), (_, memory)] = &run_submissions(target, &printed)[..] else { panic!("{printed}") };
        assert_eq!(picture(drawn), expected, "{target}");
        let (_, buffer) = lines(&printed, "buffer").next().unwrap();
        assert_eq!(memory.read_words(buffer[0], 128).unwrap(), [&[0xc0_ffee; 100][..], &[0; 28]].concat(), "{target}");
    }
}
