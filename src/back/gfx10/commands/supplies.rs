//! Fills each stage's user registers, and the descriptor tables that they point at.

use super::super::descriptors::attribute_component;
use super::super::geometry::{MERGED_GEOMETRY, STREAM_ENDS};
use super::super::state::entry::descriptor_words;
use super::super::{emitting_ring_descriptor, raw_buffer_descriptor};
use super::packets::{Packets, halves};
use super::pipeline::shifted;
use super::workspace::Workspace;
use crate::api::{Descriptor, Resource, ResourceKind, Supply, SupplyKind, Uploaded, launch_step};
use crate::arena::Result;
use crate::back::commands::Job;
use crate::back::link::written;

/// Whether the launch writes a kind of supply here. What [`Work`](crate::api::Work) gives belongs to no step.
fn is_due(job: &Job, kind: SupplyKind) -> bool {
    use SupplyKind::*;
    match kind {
        CodeAddress | ScratchAddress | TessModes | PatchVertices | CopyAddress | EmittingRing | CopiedRing => {
            job.work().includes(launch_step::PIPELINE)
        }
        BaseVertex | BaseInstance | GroupCount => !job.work().is_indirect(),
        DrawIndex | ViewIndex | GroupSize | AlphaReference | FramebufferHeight | FeedbackBuffer => true,
        _ => job.work().includes(launch_step::RESOURCES),
    }
}

pub fn write<'j>(job: &Job<'j>, stage: &Uploaded<'j>, workspace: &Workspace, packets: &mut Packets) -> Result {
    for supply in stage.result.supplies.iter().filter(|supply| is_due(job, supply.kind)) {
        match supply.kind {
            SupplyKind::CodeAddress => packets.set_all(supply.offset, &shifted(stage.address)),
            SupplyKind::ScratchAddress => packets.set_all(supply.offset, &halves(workspace.scratch())),
            SupplyKind::CopyAddress | SupplyKind::EmittingRing | SupplyKind::CopiedRing
                if cfg!(feature = "geometry") =>
            {
                of_geometry(stage, supply, workspace, packets)
            }
            SupplyKind::FeedbackBuffer if cfg!(feature = "feedback") => {
                let bound = job.feedback_buffers().find(|&(number, _)| number == supply.index);
                let (address, bytes) = bound.map_or((0, 0), |(_, it)| (it.range.address, it.bytes()));
                packets.set_all(supply.offset, &raw_buffer_descriptor(address, bytes));
            }
            SupplyKind::TableAddress => table(job, stage, supply, workspace, packets)?,
            SupplyKind::Descriptor => in_registers(job, stage, supply, workspace, packets)?,
            _ => {
                for index in 0..supply.words {
                    packets.set(supply.offset.wrapping_add(4 * index), job.supplied(stage, supply, index)?);
                }
            }
        }
    }
    Ok(())
}

#[inline(never)]
fn of_geometry(stage: &Uploaded, supply: &Supply, workspace: &Workspace, packets: &mut Packets) {
    let (ring, copy) = (workspace.geometry_ring(), stage.address.wrapping_add(stage.result.summary.copy_offset.into()));
    let words: &[u32] = match supply.kind {
        SupplyKind::CopyAddress => &shifted(copy),
        SupplyKind::EmittingRing => {
            let end_of = |stream: u32| {
                STREAM_ENDS.get(stream as usize).map_or(0, |&it| written(stage.result, it).saturating_mul(4))
            };
            let (start, end) = (end_of(supply.index.wrapping_sub(1)), end_of(supply.index));
            let lanes = u64::from(MERGED_GEOMETRY.wave_size);
            &emitting_ring_descriptor(ring.wrapping_add(u64::from(start) * lanes), end.wrapping_sub(start))
        }
        _ => &raw_buffer_descriptor(ring, workspace.geometry_bytes),
    };
    packets.set_all(supply.offset, words);
}

#[inline(never)]
fn table<'j>(job: &Job<'j>, stage: &Uploaded<'j>, supply: &Supply, space: &Workspace, to: &mut Packets) -> Result {
    let table = job.write_table(
        to.out,
        core::slice::from_ref(stage),
        supply.index,
        |resource| descriptor_words(resource.binding.kind),
        |stage, resource, element, spare, entry| {
            describe(job, stage, space, resource, element, spare, |words| entry.fill(words))
        },
    )?;
    to.set_all(supply.offset, &halves(table.address));
    Ok(())
}

#[inline(never)]
fn in_registers<'j>(
    job: &Job<'j>,
    stage: &Uploaded<'j>,
    supply: &Supply,
    workspace: &Workspace,
    packets: &mut Packets,
) -> Result {
    let (resource, spare) = (job.resource_of(stage, supply)?, &mut Descriptor::default());
    describe(job, stage, workspace, resource, supply.first, spare, |words| packets.set_all(supply.offset, words))
}

/// Gives `write` the words of one element's descriptor.
fn describe(
    job: &Job,
    stage: &Uploaded,
    workspace: &Workspace,
    resource: &Resource,
    element: u32,
    spare: &mut Descriptor,
    write: impl FnOnce(&[u32]),
) -> Result {
    let binding = &resource.binding;
    match binding.kind {
        ResourceKind::FactorRing => write(&raw_buffer_descriptor(workspace.factor_ring(), workspace.factor_bytes)),
        ResourceKind::OffchipRing => write(&raw_buffer_descriptor(workspace.offchip_ring(), workspace.offchip_bytes())),
        ResourceKind::VertexBuffer if binding.count > 1 => {
            write(&attribute_component(&job.attribute(binding.binding)?.view, element));
        }
        kind => match job.descriptor(stage, resource, element, spare)?.used_words() {
            words if words.len() == descriptor_words(kind) as usize => write(words),
            [] if kind == ResourceKind::VertexBuffer => {
                return Err(job.misbound("an attribute is not aligned, and needs UNALIGNED_ATTRIBUTES", binding));
            }
            _ => return Err(job.misbound("a descriptor has the wrong number of words", binding)),
        },
    }
    Ok(())
}
