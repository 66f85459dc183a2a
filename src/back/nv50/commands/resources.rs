//! What the stages read: constant buffers, `g[]` slots, textures, samplers and vertex arrays, and the supplied values.
//!
//! The tables of headers and samplers are in the stream's data. `c0[]` is in the workspace and is filled through the
//! FIFO, which keeps each change in order with the launches around it.

use super::channel::{Channel, MAX_PACKET_WORDS, Program, compute, graphics};
use super::workspace::Workspace;
use crate::api::{
    Channels, Descriptor, Format, Number, Range, Resource, ResourceKind, Supply, SupplyKind, SupplyPlace, Uploaded,
    launch_step,
};
use crate::arena::{Fixed, Result};
use crate::back::commands::{Data, Job};
use crate::back::field::{Field, bit, bits};
use crate::back::nv50::descriptors::{self, BUFFER_GRAIN, ENTRY_WORDS, GLOBAL_WORDS, attribute};
use crate::back::nv50::survey::ATTRIBUTES;

/// Of `CB_DEF_SET`. A size of zero means 64 KiB.
const BUFFER_SIZE: Field = bits(0, 16);
const DEFINED_BUFFER: Field = bits(16, 7);
/// Of `CB_ADDR`, above the buffer's number.
const CONSTANT_WORD: Field = bits(8, 14);
/// Of `SET_PROGRAM_CB`, `BIND_TIC` and `BIND_TSC`.
const VALID: Field = bit(0);
const PROGRAM: Field = bits(4, 4);
const BANK: Field = bits(8, 4);
const BOUND_BUFFER: Field = bits(12, 7);
const TEXTURE_SLOT: Field = bits(1, 8);
const TEXTURE_ENTRY: Field = bits(9, 22);
const SAMPLER_SLOT: Field = bits(4, 4);
const SAMPLER_ENTRY: Field = bits(12, 9);

const FOUR_FLOATS: Format = Format { channels: Channels::X32Y32Z32W32, number: Number::Float, is_blue_first: false };

/// Of texture headers or of samplers.
#[derive(Default)]
struct Table {
    data: Data,
    entries: u32,
}

struct Binder<'b, 'c, 'w> {
    job: &'b Job<'b>,
    channel: &'b mut Channel<'c, 'w>,
    headers: Table,
    samplers: Table,
}

#[inline(never)]
pub fn bind(job: &Job, channel: &mut Channel, workspace: &Workspace) -> Result {
    use ResourceKind::*;
    let class = channel.class;
    let headers = open_table(job, channel, &[Texture, UniformTexelBuffer], class.tic_address, class.tic_flush)?;
    let samplers = open_table(job, channel, &[Sampler], class.tsc_address, class.tsc_flush)?;
    let (binder, spare) = (&mut Binder { job, channel, headers, samplers }, &mut Descriptor::default());
    for (stage, constants) in job.stages().iter().zip(workspace.constants.0) {
        let program = &Program::of(stage.result.summary.stage);
        if constants.bytes != 0 {
            binder.constant_buffer(program, 0, constants);
        }
        for resource in stage.result.resources.iter() {
            if resource.binding.kind == FenceBuffer {
                bind_global(binder.channel, resource.binding.offset, &descriptors::linear_global(workspace.fence));
                continue;
            }
            for element in 0..resource.binding.count {
                let slot = resource.binding.offset.wrapping_add(element);
                binder.resource(program, resource, slot, job.descriptor(stage, resource, element, spare)?);
            }
        }
    }
    if job.is_dispatch() { Ok(()) } else { binder.vertex_arrays() }
}

/// Makes room for the descriptors of these kinds, and has the chip forget those that it has cached.
fn open_table(job: &Job, channel: &mut Channel, kinds: &[ResourceKind], address: u32, flush: u32) -> Result<Table> {
    let resources = job.stages().iter().flat_map(|stage| stage.result.resources.iter());
    let counts = resources.filter(|it| kinds.contains(&it.binding.kind)).map(|it| it.binding.count);
    let Some(last) = counts.fold(0, u32::saturating_add).checked_sub(1) else { return Ok(Table::default()) };
    let data = channel.out.reserve((last + 1).saturating_mul(ENTRY_WORDS), BUFFER_GRAIN)?;
    channel.write_address(address, data.address, &[last]);
    channel.write(flush, 0);
    Ok(Table { data, entries: 0 })
}

impl Table {
    /// Gives the descriptor's number.
    fn add(&mut self, channel: &mut Channel, descriptor: &Descriptor) -> u32 {
        channel.out.copy(self.data, self.entries * ENTRY_WORDS, descriptor.used_words());
        self.entries += 1;
        self.entries - 1
    }
}

pub fn bind_global(channel: &mut Channel, slot: u32, words: &[u32; GLOBAL_WORDS]) {
    channel.write_all(compute::GLOBAL + slot % 16 * compute::GLOBAL_STRIDE, words);
}

impl Binder<'_, '_, '_> {
    fn resource(&mut self, program: &Program, resource: &Resource, slot: u32, descriptor: &Descriptor) {
        use ResourceKind::*;
        let (view, [a, b, c, d, e, ..]) = (&descriptor.view, descriptor.words);
        match resource.binding.kind {
            // A slot with no header reads as zero.
            Texture | UniformTexelBuffer => {
                let entry = TEXTURE_ENTRY.of(self.headers.add(self.channel, descriptor));
                self.channel.write(program.bind_tsc + 4, entry | TEXTURE_SLOT.of(slot) | VALID.of(!view.is_null()));
            }
            Sampler => {
                let entry = SAMPLER_ENTRY.of(self.samplers.add(self.channel, descriptor));
                self.channel.write(program.bind_tsc, entry | SAMPLER_SLOT.of(slot) | VALID.of(true));
            }
            StorageBuffer | StorageTexelBuffer | StorageImage => bind_global(self.channel, slot, &[a, b, c, d, e]),
            _ => self.constant_buffer(program, slot, Range { address: view.address, bytes: resource.bytes.into() }),
        }
    }

    fn constant_buffer(&mut self, program: &Program, bank: u32, range: Range) {
        let (class, buffer) = (self.channel.class, program.first_buffer + bank % 16);
        let size = BUFFER_SIZE.of((range.bytes as u32).max(1).next_multiple_of(BUFFER_GRAIN));
        self.channel.write_address(class.cb_def_address, range.address, &[DEFINED_BUFFER.of(buffer) | size]);
        let place = PROGRAM.of(program.number) | BANK.of(bank);
        self.channel.write(class.set_program_cb, BOUND_BUFFER.of(buffer) | place | VALID.of(true));
    }

    /// Attribute *n* has array *n*. The others are turned off, since their memory may be gone.
    #[inline(never)]
    fn vertex_arrays(&mut self) -> Result {
        use graphics::*;
        // Null attributes read these, and so does an element past the end of any array.
        let address = self.channel.out.reserve(FOUR_FLOATS.components(), BUFFER_GRAIN)?.address;
        let (result, zeros) = (self.job.first.result, Range { address, bytes: FOUR_FLOATS.bytes().into() });
        let null = descriptors::vertex_array(self.job.cx, zeros, 0, FOUR_FLOATS)?;
        self.channel.write_address(VERTEX_RUNOUT_ADDRESS, zeros.address, &[]);
        let mut attributes = Fixed([null[0] | attribute::CONSTANT.of(true); ATTRIBUTES as usize]);
        let (mut per_instance, mut used) = (Fixed([0; ATTRIBUTES as usize]), 0u32);
        for slot in result.inputs.iter().map(|input| u32::from(input.slot) % ATTRIBUTES) {
            let descriptor = self.job.attribute(slot)?;
            let words = descriptor.words.first_chunk().filter(|_| !descriptor.view.is_null());
            let [format, fetch, high, low, last_high, last_low] = *words.unwrap_or(&null);
            let divisor = result.divisor(slot);
            self.channel.write_all(VERTEX_ARRAY_FETCH + 16 * slot, &[fetch, high, low, divisor]);
            self.channel.write_all(VERTEX_ARRAY_LIMIT + 8 * slot, &[last_high, last_low]);
            (attributes[slot], per_instance[slot], used) = (format | slot, u32::from(divisor != 0), used | 1 << slot);
        }
        for slot in (0..ATTRIBUTES).filter(|slot| used >> slot & 1 == 0) {
            self.channel.write(VERTEX_ARRAY_FETCH + 16 * slot, 0);
        }
        self.channel.write_all(VERTEX_ARRAY_ATTRIB, &attributes.0);
        self.channel.write_all(VERTEX_ARRAY_PER_INSTANCE, &per_instance.0);
        Ok(())
    }
}

/// Writes the supplies. Those that follow from the work are written even where the resources are omitted.
#[inline(never)]
pub fn supply<'j>(job: &Job<'j>, channel: &mut Channel) -> Result {
    use SupplyKind::*;
    for stage in job.stages() {
        for supply in stage.result.supplies.iter() {
            let is_due = match supply.kind {
                CodeAddress | GroupLayer => false,
                BaseVertex | BaseInstance | GroupCount => !job.work().is_indirect(),
                DrawIndex | ViewIndex | GroupSize | AlphaReference | FramebufferHeight => true,
                _ => job.work().includes(launch_step::RESOURCES),
            };
            for index in (0..supply.words).filter(|_| is_due) {
                if supply.place == SupplyPlace::Register {
                    channel.out.push(channel.class.header(supply.offset + 4 * index, 1));
                } else if index.is_multiple_of(MAX_PACKET_WORDS) {
                    let words = (supply.words - index).min(MAX_PACKET_WORDS);
                    channel.out.extend(&constants_start(channel, stage, supply.offset + index, words));
                }
                channel.out.push(supplied(job, stage, supply, index)?);
            }
        }
    }
    Ok(())
}

/// What comes before `words` words for the stage's `c0[]`, from word `first` on.
pub fn constants_start(channel: &Channel, stage: &Uploaded, first: u32, words: u32) -> [u32; 3] {
    let (class, place) =
        (channel.class, CONSTANT_WORD.of(first) | Program::of(stage.result.summary.stage).first_buffer);
    [class.header(class.cb_addr, 1), place, class.same_method_header(class.cb_addr + 4, words)]
}

fn supplied<'j>(job: &Job<'j>, stage: &Uploaded<'j>, supply: &Supply, index: u32) -> Result<u32> {
    if supply.kind != SupplyKind::ImageLayout {
        return job.supplied(stage, supply, index);
    }
    let image = &job.bound(stage, job.resource_of(stage, supply)?, supply.first + index / 4)?.descriptor;
    Ok(image.words.get(GLOBAL_WORDS + index as usize % 4).copied().unwrap_or(0))
}
