//! Matches the resources that live code uses with the caller's binding map, and lists them in the result.

use crate::api::{Binding, Compiled, Place, Resource, ResourceKind, VARIABLE_COUNT, Varying};
use crate::arena::{Context, Failed, Result, Table};
use crate::ir::{Inst, Op, ResourceDecl, ResourceId, Traits};
use crate::passes::Shader;

const UNUSED: u16 = u16::MAX;

/// For each resource of the interface, its entry in the result.
pub struct Resources<'a> {
    entries: Table<'a, ResourceId, u16>,
}

/// An error in the request about one binding.
pub fn bad_binding(cx: &Context, cause: &'static str, set: u32, binding: u32) -> Failed {
    cx.bad_binding(cause, set, binding)
}

/// The element of `binding` that a constant index reaches: the last, if it is past the end.
#[inline]
pub fn clamp_element(binding: &Binding, index: u32) -> u32 {
    index.min(binding.count.saturating_sub(1))
}

impl<'a> Resources<'a> {
    pub fn new(cx: &'a Context<'a>) -> Self {
        Self { entries: Table::new(cx) }
    }

    /// The entry of a resource that was noted.
    pub fn entry(&self, id: ResourceId) -> u32 {
        self.entries.get(id).copied().unwrap_or(UNUSED).into()
    }

    pub fn binding(&self, result: &Compiled, id: ResourceId) -> Binding {
        result.resources.get(self.entry(id) as usize).map(|resource| resource.binding).unwrap_or_default()
    }

    /// Lists the resources of `inst`. With no map their places are left for the back end to choose.
    pub fn note(&mut self, shader: &Shader, map: Option<&[Binding]>, inst: &Inst, result: &mut Compiled) -> Result {
        for id in inst.resources().into_iter().filter(|id| id.is_some()) {
            if self.entry(id) == u32::from(UNUSED) {
                self.entries.resize(shader.interface.resources.len(), UNUSED);
                self.entries[id] = add(shader.cx, map, &shader.interface.resources[id], result)? as u16;
            }
            if let Some(resource) = result.resources.get_mut(self.entry(id) as usize) {
                resource.written |= inst.op.is(Traits::EFFECT);
                resource.read |= !matches!(inst.op, Op::StoreBuffer | Op::StoreImage);
                if inst.op == Op::LoadUniform {
                    resource.bytes = resource.bytes.max(shader.uniform_reach(inst));
                }
            }
        }
        Ok(())
    }
}

/// Adds a resource to the result, and returns its entry. Its count is the shorter of the source's and the map's.
#[inline(never)]
pub fn add(cx: &Context, map: Option<&[Binding]>, declared: &ResourceDecl, result: &mut Compiled) -> Result<u32> {
    let &ResourceDecl { kind, set, binding, count, .. } = declared;
    let binding = match map {
        None => Binding { kind, set, binding, count, ..Binding::default() },
        Some(map) => {
            cx.spend(map.len() as u32 / 8)?;
            let mapped = map.iter().find(|entry| (entry.kind, entry.set, entry.binding) == (kind, set, binding));
            let mapped = mapped.ok_or_else(|| bad_binding(cx, lack_of(kind), set, binding))?;
            let count = match (mapped.count, count) {
                (VARIABLE_COUNT, 1) => 1,
                (VARIABLE_COUNT, _) if mapped.place == Place::Table => 0,
                (VARIABLE_COUNT, _) => return Err(cx.bad_binding("only a table has a variable count", set, binding)),
                (mapped, 0) => mapped.max(1),
                (mapped, declared) => mapped.max(1).min(declared),
            };
            Binding { count, ..*mapped }
        }
    };
    let format = declared.format.word();
    result.resources.push(cx, "too many resources", Resource { binding, format, ..Resource::default() })?;
    Ok(result.resources.len() as u32 - 1)
}

/// A combined image and sampler is two entries at one binding, so the binding alone does not say which is missing.
fn lack_of(kind: ResourceKind) -> &'static str {
    match kind {
        ResourceKind::UniformBuffer => "the binding map lacks a uniform buffer",
        ResourceKind::StorageBuffer => "the binding map lacks a storage buffer",
        ResourceKind::Texture => "the binding map lacks a texture",
        ResourceKind::Sampler => "the binding map lacks a sampler",
        ResourceKind::StorageImage => "the binding map lacks a storage image",
        ResourceKind::UniformTexelBuffer => "the binding map lacks a uniform texel buffer",
        ResourceKind::StorageTexelBuffer => "the binding map lacks a storage texel buffer",
        ResourceKind::VertexBuffer => "the binding map lacks a vertex buffer",
        ResourceKind::PushConstants => "the binding map lacks a buffer for the push constants",
        ResourceKind::ClipPlanes => "the binding map lacks a buffer for the clip planes",
        ResourceKind::SamplePositions => "the binding map lacks a buffer for the sample positions",
        ResourceKind::OffchipRing => "the binding map lacks the off-chip ring",
        ResourceKind::FactorRing => "the binding map lacks the factor ring",
        ResourceKind::FenceBuffer => "the binding map lacks the buffer that a fence reads",
    }
}

/// A set of numbered slots that instructions name.
#[derive(Clone, Copy)]
pub struct SlotFile {
    pub next: u32,
    pub end: u32,
    /// The cause of the error when it is full.
    pub shortage: &'static str,
}

impl SlotFile {
    /// Gives a resource its slots, or checks those that the map gave it.
    pub fn place(&mut self, cx: &Context, binding: &mut Binding, is_mapped: bool) -> Result {
        let fits = |first: u32| first >= self.next && binding.count <= self.end.saturating_sub(first);
        if is_mapped {
            if binding.place != Place::Slot || !fits(binding.offset) {
                return Err(bad_binding(cx, "a binding is not within the chip's slots", binding.set, binding.binding));
            }
        } else if fits(self.next) {
            *binding = Binding { place: Place::Slot, offset: self.next, ..*binding };
            self.next += binding.count;
        } else {
            return Err(cx.over_limit(self.shortage, self.end));
        }
        Ok(())
    }
}

/// The result's entry for an input or an output.
pub fn varying(slot: u32, components: u32, source_index: u8, place: u32) -> Varying {
    Varying { slot: slot as u8, components: components as u8, source_index, flat: false, place }
}
