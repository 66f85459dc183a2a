//! What the fixed-function hardware would give the interpreter's lanes, taken from a run, and where their outputs go.

use crate::api::{Stage, SupplyKind, slot};
use crate::ir::{Inst, Interface, Interpolation, IoAddress, Sampling, SystemValue};
use crate::sim::case::{Outcome, Run};

/// One workgroup, patch, primitive, quad or vertex.
#[derive(Clone, Copy)]
pub(super) struct Launch<'m> {
    pub interface: &'m Interface<'m>,
    pub run: &'m Run,
    pub group: [u32; 3],
    pub wave_size: usize,
}

impl Launch<'_> {
    /// The workgroup's: the shader's own, or else the run's `WorkgroupSize`.
    fn size(&self) -> [u32; 3] {
        let supplied = [0, 1, 2].map(|axis| self.builtin("WorkgroupSize", axis).max(1));
        if self.interface.is_size_supplied { supplied } else { self.interface.workgroup_size }
    }

    pub fn lanes(&self) -> usize {
        match self.interface.stage {
            Stage::Compute => self.size().iter().map(|&size| size as usize).product(),
            Stage::TessControl => self.interface.tessellation.output_vertices as usize,
            Stage::Geometry => self.interface.geometry.invocations() as usize,
            Stage::Fragment => 4,
            _ => 1,
        }
        .max(1)
    }

    /// The lane whose outputs count: in a quad, the run's pixel.
    pub fn observed_lane(&self) -> usize {
        let parity = |axis: usize| self.run.frag_coord()[axis].floor() as i32 as usize & 1;
        if self.interface.stage == Stage::Fragment { parity(0) + 2 * parity(1) } else { 0 }
    }

    pub fn starts_as_helper(&self, lane: usize) -> bool {
        self.interface.stage == Stage::Fragment && lane != self.observed_lane()
    }

    pub fn patch_vertices(&self) -> u32 {
        match self.interface.stage {
            Stage::Geometry => self.interface.geometry.input_vertices.into(),
            _ => self.run.patch_vertices.unwrap_or(self.interface.tessellation.output_vertices),
        }
    }

    /// In pixels from the run's pixel.
    fn pixel_offset(&self, lane: usize) -> [f32; 2] {
        [0, 1].map(|axis| (lane >> axis & 1) as f32 - (self.observed_lane() >> axis & 1) as f32)
    }

    fn builtin(&self, name: &str, index: usize) -> u32 {
        self.run.builtin(name, index).unwrap_or(0)
    }

    pub fn system(&self, which: SystemValue, component: usize, lane: usize) -> u32 {
        let [width, height, _] = self.size().map(|size| size.max(1));
        let thread = lane as u32;
        match which {
            SystemValue::VertexIndex => self.builtin("VertexIndex", 0),
            SystemValue::InstanceId => self.builtin("InstanceIndex", 0).wrapping_sub(self.builtin("BaseInstance", 0)),
            SystemValue::PrimitiveId => self.builtin("PrimitiveId", 0),
            SystemValue::FragCoord => {
                let step = self.pixel_offset(lane).get(component).copied().unwrap_or(0.0);
                (self.run.frag_coord()[component] + step).to_bits()
            }
            SystemValue::FrontFacing => (self.run.builtin("FrontFacing", 0) != Some(0)).into(),
            SystemValue::SampleId => self.builtin("SampleId", 0),
            SystemValue::SampleMaskIn if self.starts_as_helper(lane) => 0,
            SystemValue::SampleMaskIn => self.run.builtin("SampleMask", 0).unwrap_or(1),
            SystemValue::LocalId => [thread % width, thread / width % height, thread / width / height][component],
            SystemValue::GroupId => self.group[component],
            SystemValue::LaneId => (lane % self.wave_size) as u32,
            SystemValue::WaveId => (lane / self.wave_size) as u32,
            SystemValue::InvocationId => thread,
            SystemValue::PatchVertices => self.patch_vertices(),
            SystemValue::TessCoord => self.builtin("TessCoord", component),
            SystemValue::WaveRegister | SystemValue::LaneRegister => unreachable!("only back ends make {which:?}"),
        }
    }

    pub fn supplied(&self, (kind, index): (SupplyKind, u32)) -> u32 {
        let index = index as usize;
        match kind {
            SupplyKind::PushConstants => self.run.push.get(index).copied().unwrap_or(0),
            SupplyKind::GroupCount => self.run.groups()[index],
            SupplyKind::GroupSize => self.size()[index],
            named => self.builtin(&format!("{named:?}"), 0),
        }
    }

    /// An input of one vertex of a patch or a primitive.
    pub fn word(&self, address: IoAddress, vertex: u32) -> u32 {
        let (location, first) = (self.interface.input_names[address.slot], 4 * vertex as usize);
        let named = self.run.inputs.get(&location.into()).filter(|_| location != Interface::UNNAMED);
        let named = named.and_then(|words| words.get(first + address.component as usize).copied());
        let builtin = || match builtin_at(self.interface, address)? {
            ("ClipDistance" | "CullDistance", _) if self.interface.stage == Stage::Geometry => {
                self.run.builtin("ClipDistance", 2 * first + (address.pack() - 4 * slot::CLIP_DISTANCE) as usize)
            }
            (name, index) => self.run.builtin(name, first + index),
        };
        named.or_else(builtin).unwrap_or(0)
    }

    /// An input at the three vertices of the triangle.
    pub fn input(&self, address: IoAddress) -> [u32; 3] {
        let location = self.interface.input_names[address.slot];
        let named = self.run.input_at_vertices(location.into(), address.component as usize);
        named.unwrap_or_else(|| [self.word(address, 0); 3])
    }

    pub fn interpolate(&self, inst: &Inst, offset: [f32; 2], lane: usize) -> u32 {
        let vertices = self.input(inst.io());
        if vertices == [vertices[0]; 3] {
            return vertices[0];
        }
        let (Interpolation { sampling, linear }, weights) = (inst.interpolation(), self.run.barycentrics);
        let within = match sampling {
            Sampling::Center => [0.0; 2],
            Sampling::Centroid => weights.centroid,
            Sampling::Sample => weights.sample,
            Sampling::Offset => offset,
        };
        let plane = if linear { weights.linear } else { weights.perspective };
        let [i, j] = plane.at([0, 1].map(|axis| self.pixel_offset(lane)[axis] + within[axis]));
        let [first, second, third] = vertices.map(f32::from_bits);
        (first + i * (second - first) + j * (third - first)).to_bits()
    }
}

/// The SPIR-V built-in that a slot holds, and the word of it.
fn builtin_at(interface: &Interface, address: IoAddress) -> Option<(&'static str, usize)> {
    let name = match address.slot {
        slot if (slot::CLIP_DISTANCE..slot::CLIP_DISTANCE + 2).contains(&slot) => {
            let index = address.pack() - 4 * slot::CLIP_DISTANCE;
            let cull = index.checked_sub(interface.clip_distances).filter(|_| interface.cull_distances != 0);
            return Some(cull.map_or(("ClipDistance", index as usize), |index| ("CullDistance", index as usize)));
        }
        slot::PRIMITIVE_ID => "PrimitiveId",
        slot::LAYER => "Layer",
        slot::VIEWPORT => "ViewportIndex",
        slot::POSITION => "Position",
        slot::POINT_SIZE => "PointSize",
        slot::POINT_COORD => "PointCoord",
        slot::TESS_LEVEL_OUTER => "TessLevelOuter",
        slot::TESS_LEVEL_INNER => "TessLevelInner",
        slot::DEPTH => "FragDepth",
        slot::STENCIL => "FragStencilRefEXT",
        slot::SAMPLE_MASK => "SampleMask",
        _ => return None,
    };
    Some((name, address.component as usize))
}

pub(super) fn record_output(
    interface: &Interface,
    address: IoAddress,
    vertex: usize,
    word: u32,
    outcome: &mut Outcome,
) {
    if let Some((name, index)) = builtin_at(interface, address) {
        outcome.set_builtin(name, 4 * vertex + index, word);
    }
    let component = crate::sim::case::first_word_of(address.slot) + address.component as usize;
    let location = interface.output_names[address.slot];
    if location != Interface::UNNAMED {
        outcome.set_output(location.into(), 4 * vertex + component, word);
    }
}
