//! What a program captures, and what its vertices must leave in the buffers.

use kshade::DeviceFeatures;
use kshade::api::{Capture, Feedback, MAX_FEEDBACK_BUFFERS};
use kshade::internals::sim::case::Run;

use super::launch::exactly;
use crate::choices::Choices;

/// What a buffer holds where nothing is captured.
const KEPT: u32 = 0xeeee;

/// The four words of each location.
pub type Vertex = Vec<[u32; 4]>;

pub struct Capturing {
    pub table: Feedback,
    buffers: [Buffer; MAX_FEEDBACK_BUFFERS],
    /// No later stage reads an output.
    pub is_unread: bool,
}

#[derive(Clone, Copy, Default)]
struct Buffer {
    words: u32,
    /// The word that a counter starts it at, which may be past its end.
    resumed: Option<u32>,
}

/// A valid table for some of `outputs`.
pub fn table(choices: &mut Choices, outputs: &[u8], streams: u32) -> Feedback {
    let (mut table, mut captures) = (Feedback::default(), Vec::new());
    // Some chips can skip no word and no buffer.
    let gaps: &[u32] = if choices.one_in(2) { &[0, 0, 4, 12] } else { &[0] };
    let first = choices.up_to(gaps.len() as u32 - 1);
    for buffer in first..=first + choices.up_to(MAX_FEEDBACK_BUFFERS as u32 - 1 - first) {
        let mut offset = choices.pick(gaps);
        for _ in 0..=choices.below(4) {
            let (output, first_component) = (choices.pick(outputs), choices.pick(&[0, 0, 0, 1, 2, 3]));
            let components = 4 - first_component - choices.below(4 - usize::from(first_component)) as u8;
            captures.push(Capture { output, first_component, components, buffer: buffer as u8, offset });
            offset += 4 * u32::from(components) + choices.pick(gaps);
        }
        table.strides[buffer as usize] = offset;
        table.streams[buffer as usize] = choices.up_to(streams.saturating_sub(1));
    }
    if choices.one_in(2) {
        captures.reverse();
    }
    table.captures.assign(&captures).expect("the table has room");
    table
}

impl Capturing {
    pub fn choose(choices: &mut Choices, chip: &DeviceFeatures, outputs: &[u8], may_split: bool) -> Self {
        let table = table(choices, outputs, if may_split { chip.max_transform_feedback_streams } else { 1 });
        let has_counters = choices.one_in(3);
        let buffers = table.strides.map(|stride| Buffer {
            words: stride / 4 * choices.pick(&[100, 100, 100, 7, 3, 1]) + choices.up_to(2),
            resumed: (has_counters && !choices.one_in(4)).then(|| choices.pick(&[0, 1, 2, 5, 20, 1 << 29])),
        });
        Self { table, buffers, is_unread: choices.one_in(3) }
    }

    /// Those that have a buffer, and the first.
    pub fn streams(&self) -> Vec<u32> {
        (0..4).filter(|&stream| stream == 0 || self.table.buffers_of(stream) != 0).collect()
    }

    /// Whether the next stage gets a component. One that only other streams capture belongs to those.
    pub fn passes_on(&self, output: u32, component: u8) -> bool {
        let covers = |it: &&Capture| {
            u32::from(it.output) == output
                && (it.first_component..it.first_component + it.components).contains(&component)
        };
        let streams = self.table.captures.iter().filter(covers).map(|it| self.table.stream(it.buffer.into()));
        !self.is_unread && streams.min().unwrap_or(0) == 0
    }

    /// Adds the buffers to `run`, with what they must hold after `primitives`, each of which has its stream.
    pub fn expect(&self, primitives: &[(u32, Vec<&Vertex>)], run: &mut Run) {
        let table = &self.table;
        let mut ends = self.buffers.map(|buffer| buffer.resumed.unwrap_or(0) as usize);
        let mut contents = self.buffers.map(|buffer| vec![KEPT; buffer.words as usize]);
        let stride = |buffer: usize| table.strides[buffer] as usize / 4;
        let among = |mask: u32| (0..MAX_FEEDBACK_BUFFERS).filter(move |buffer| mask >> buffer & 1 != 0);
        for (stream, vertices) in primitives {
            let own = among(table.buffers_of(*stream));
            if own.clone().any(|buffer| ends[buffer] + vertices.len() * stride(buffer) > contents[buffer].len()) {
                continue;
            }
            for (vertex, buffer) in vertices.iter().flat_map(|vertex| own.clone().map(move |buffer| (vertex, buffer))) {
                for capture in table.captures.iter().filter(|capture| usize::from(capture.buffer) == buffer) {
                    let (first, count) = (capture.first_component.into(), capture.components.into());
                    let words = &vertex[usize::from(capture.output)][first..][..count];
                    contents[buffer][ends[buffer] + capture.offset as usize / 4..][..count].copy_from_slice(words);
                }
                ends[buffer] += stride(buffer);
            }
        }
        for buffer in among(table.buffers()) {
            let [data, counter] = ["FEEDBACK", "COUNTER"].map(|name| format!("{name}[{buffer}]"));
            run.buffers.insert(data.clone(), vec![KEPT; contents[buffer].len()]);
            run.expect.buffers.insert(data, exactly(contents[buffer].iter().copied()));
            let Some(start) = self.buffers[buffer].resumed else { continue };
            run.buffers.insert(counter.clone(), vec![4 * start]);
            if ends[buffer] <= contents[buffer].len() {
                run.expect.buffers.insert(counter, exactly([4 * ends[buffer] as u32]));
            }
        }
    }
}
