//! An indirect launch. No method reads a count from memory, so a small dispatch first writes the real commands into the
//! workspace, and the FIFO then fetches them from there. It fetches all of the room for them, so that is bounded.

use super::channel::{COMPUTE, Channel, compute, graphics};
use super::expander::{self, Entry, MAX_REPEATS, MAX_WORDS, Parameters};
use super::pipeline::place_code;
use super::resources::{bind_global, constants_start};
use super::work::{index_mask, layer_method, primitive, size_block};
use super::workspace::Workspace;
use crate::api::{MAX_GROUPS, Range, Stage, SupplyKind, SupplyPlace, Target, Uploaded, Work, launch_step};
use crate::arena::Result;
use crate::back::commands::{Data, Job};
use crate::back::nv50::descriptors::{BUFFER_GRAIN, linear_global};

/// The most words in a template.
const ENTRIES: u32 = 48;
const ENTRY_WORDS: u32 = 4;
/// The most words that a layer and an instance take, but for the indices.
const LAYER_WORDS: u32 = 4;
const INSTANCE_WORDS: u32 = 7;

/// The room for a launch's commands. An indexed draw has that of its whole index buffer besides.
pub fn command_words(stages: &[Uploaded], work: &Work) -> u32 {
    let is_dispatch = stages.iter().any(|stage| stage.result.summary.stage == Stage::Compute);
    let repeated = if is_dispatch { LAYER_WORDS * MAX_REPEATS } else { INSTANCE_WORDS * MAX_REPEATS };
    let indices = if is_dispatch { 0 } else { indices_in_buffer(work).min(MAX_WORDS) };
    (ENTRIES + repeated + indices).next_multiple_of(expander::BLOCK_LANES).min(MAX_WORDS)
}

fn indices_in_buffer(work: &Work) -> u32 {
    let bytes = work.indices.bytes.min(i32::MAX as u64) as u32;
    bytes.checked_div(work.index_bytes).unwrap_or(0)
}

fn constant(constant: u32) -> Entry {
    Entry { constant, argument: u32::MAX, most_repeat: 0, second_mask: 0 }
}

struct Template<'t, 'c, 'w> {
    job: &'t Job<'t>,
    /// Of the class that the commands are for.
    channel: &'t mut Channel<'c, 'w>,
    data: Data,
    entries: u32,
    parameters: Parameters,
}

/// Launches the expander, and holds the FIFO until it has ended.
#[inline(never)]
pub fn expand(job: &Job, channel: &mut Channel, workspace: &Workspace) -> Result {
    let (cx, work) = (job.cx, job.work());
    if job.target() == Target::Nv50 {
        return Err(cx.unsupported("the G80 has no indirect launches, since its FIFO cannot wait for memory"));
    }
    let keeps_slots = !job.is_dispatch() || work.includes(launch_step::RESOURCES);
    cx.require(keeps_slots, "an indirect dispatch on this chip cannot omit its resources")?;
    let is_indexed = work.is_indexed() && !job.is_dispatch();
    let (arguments, arguments_address) = aligned(work.indirect);
    let (indices, indices_address) = aligned(if is_indexed { work.indices } else { Range::default() });
    let data = channel.out.reserve(ENTRIES * ENTRY_WORDS, BUFFER_GRAIN)?;
    let parameters = Parameters { arguments_address, indices_address, ..Parameters::default() };
    let mut template = Template { job, channel, data, entries: 0, parameters };
    template.supplies();
    if job.is_dispatch() {
        template.dispatch()
    } else {
        template.draw()
    }
    let Template { entries, mut parameters, .. } = template;
    cx.require(entries <= ENTRIES, "a result asks for its counts too often")?;

    let words = (workspace.commands.bytes / 4) as u32;
    (parameters.room, parameters.head_and_tail) = (words - parameters.prologue, entries - parameters.prologue);
    let channel = &mut channel.on(&COMPUTE);
    let template = Range { address: data.address, bytes: (4 * ENTRIES * ENTRY_WORDS).into() };
    for (slot, range) in (0..).zip([template, arguments, indices, workspace.commands]) {
        channel.check_address(range.address.saturating_add(range.bytes));
        bind_global(channel, slot, &linear_global(range));
    }
    launch_own(channel, &expander::CODE, &parameters.words(), [words / expander::BLOCK_LANES, expander::BLOCK_LANES])?;
    channel.hold_fifo(workspace.semaphore);
    Ok(())
}

/// A `g[]` slot that holds `range`, or its first 2 GiB, and where in the slot that starts.
pub fn aligned(range: Range) -> (Range, u32) {
    let before = range.address as u32 % BUFFER_GRAIN;
    let bytes = range.bytes.min(i32::MAX as u64) + u64::from(before);
    (Range { address: range.address - u64::from(before), bytes }, before)
}

/// Dispatches a shader of our own, which needs no more room than the expander.
pub fn launch_own(channel: &mut Channel, code: &[u64], parameters: &[u32], [blocks, lanes]: [u32; 2]) -> Result {
    use compute::*;
    use expander::{REGISTERS, SHARED_BYTES};
    place_code(channel, Stage::Compute, code)?;
    channel.write_all(USER_PARAM, parameters);
    size_block(channel, [lanes, 1, 1]);
    let methods = [
        (CP_START_ID, 0),
        (CP_REG_ALLOC_TEMP, REGISTERS),
        (STACK_SIZE_LOG, 0),
        (LOCAL_SIZE_LOG, 0),
        (SHARED_SIZE, SHARED_BYTES),
        (USER_PARAM_COUNT, PARAM_COUNT.of(parameters.len() as u32)),
        (GRIDDIM, GRID_X.of(blocks) | GRID_Y.of(1u32)),
        (COMPUTE.code_cb_flush, 0),
        (LAUNCH, 0),
    ];
    methods.into_iter().for_each(|(method, value)| channel.write(method, value));
    Ok(())
}

impl Template<'_, '_, '_> {
    /// Word `index` of the launch's arguments.
    fn argument(&self, index: u32) -> Entry {
        Entry { argument: self.parameters.arguments_address + 4 * index, ..constant(0) }
    }

    #[inline(never)]
    fn push(&mut self, Entry { constant, argument, most_repeat, second_mask }: Entry) {
        self.channel.out.copy(self.data, self.entries * ENTRY_WORDS, &[constant, argument, most_repeat, second_mask]);
        self.entries += 1;
    }

    fn write(&mut self, first: u32, values: &[Entry]) {
        self.push(constant(self.channel.class.header(first, values.len() as u32)));
        values.iter().for_each(|&value| self.push(value));
    }

    /// Where a draw's arguments have the base vertex. The first instance follows it.
    fn base_vertex(&self) -> u32 {
        if self.job.work().is_indexed() { 3 } else { 2 }
    }

    fn supplies(&mut self) {
        for stage in self.job.stages() {
            for supply in stage.result.supplies.iter() {
                let first = match supply.kind {
                    SupplyKind::GroupCount => supply.index % 3,
                    SupplyKind::BaseVertex => self.base_vertex(),
                    SupplyKind::BaseInstance => self.base_vertex() + 1,
                    _ => continue,
                };
                if supply.place == SupplyPlace::Register {
                    self.push(constant(self.channel.class.header(supply.offset, supply.words)));
                } else {
                    let start = constants_start(self.channel, stage, supply.offset, supply.words);
                    start.into_iter().for_each(|word| self.push(constant(word)));
                }
                (first..first.saturating_add(supply.words.min(ENTRIES)))
                    .for_each(|index| self.push(self.argument(index)));
            }
        }
    }

    fn dispatch(&mut self) {
        use compute::*;
        self.write(GRIDDIM, &[Entry { second_mask: GRID_Y.mask(), ..self.argument(0) }]);
        self.parameters.prologue = self.entries;
        if let Some(method) = layer_method(self.job) {
            self.write(method, &[Entry { most_repeat: u32::MAX, ..constant(0) }]);
        }
        self.write(LAUNCH, &[constant(0)]);
        (self.parameters.repeats_address, self.parameters.most_arguments) =
            (self.argument(2).argument, [MAX_GROUPS; 2]);
    }

    fn draw(&mut self) {
        use graphics::*;
        let work = self.job.work();
        let offset = if work.is_indexed() { self.argument(self.base_vertex()) } else { constant(0) };
        self.write(VB_ELEMENT_BASE, &[offset, self.argument(self.base_vertex() + 1)]);
        self.write(VERTEX_ID_BASE, &[offset]);
        self.parameters.prologue = self.entries;
        self.write(VERTEX_BEGIN_GL, &[Entry { most_repeat: 1, ..constant(primitive(work)) }]);
        if work.is_indexed() {
            self.push(constant(self.channel.class.long_header(VB_ELEMENT_U32)));
            self.push(self.argument(0));
        } else {
            self.write(VERTEX_BUFFER_FIRST, &[self.argument(2), self.argument(0)]);
        }
        self.parameters = Parameters {
            repeats_address: self.argument(1).argument,
            most_arguments: [if work.is_indexed() { MAX_WORDS } else { u32::MAX }, MAX_REPEATS],
            prologue_and_head: self.entries,
            is_indexed: if work.is_indexed() { u32::MAX } else { 0 },
            repeat_shift: INSTANCE_NEXT.mask().trailing_zeros(),
            indices_in_buffer: indices_in_buffer(work),
            index_bytes_log2: work.index_bytes / 2,
            index_mask: index_mask(work),
            ..self.parameters
        };
        self.write(VERTEX_END_GL, &[constant(0)]);
    }
}
