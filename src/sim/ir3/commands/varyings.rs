//! The varying storage of an a6xx: what the rasteriser and the fragment shader take from a vertex's locations.

use anyhow::{Result, ensure};

use crate::api::Stage;
use crate::sim::ir3::Varying;
use crate::sim::ir3::state::Registers;
use crate::sim::ir3::state::fields::{self, Field, bit, bits, byte};
use crate::sim::machine::Vertex;
use crate::sim::raster::Quad;

const NO_LOCATION: u32 = 0xff;

/// A vertex's varying storage.
pub type Locations = Vec<Option<u32>>;

/// `last` is the stage that made the vertex, and has its own copy of each register.
pub fn for_rasteriser(registers: &Registers, last: Stage, storage: &Locations) -> Result<Vertex> {
    let (own, out_control) = (|vertex_stage| vertex_stage + fields::output_bank(last), fields::out_control(last));
    let at = |location: u32| storage.get(location as usize).copied().flatten();
    let twice = |name, offsets: [u32; 2], low| registers.agreed(&offsets.map(|offset| byte(name, offset, low)));
    let enabled = |enables: &[Field], location: u32| {
        anyhow::Ok(at(location).filter({
            let is_enabled = registers.agreed(enables)? == 1;
            move |_| is_enabled
        }))
    };
    let (layers, clips) = ([0x9104, 0x9314].map(own), [0x9101, 0x9311].map(own));
    let layer_or_view = |which: u32| {
        let enables = [bit("PC_xS_OUT_CNTL", out_control, 9 + which), bit("GRAS_xS_LAYER_CNTL", own(0x809b), which)];
        enabled(&enables, twice("VPC_xS_LAYER_CNTL", layers, 8 * which)?)
    };
    let clip_control = match last {
        Stage::TessEvaluation => 0x8002,
        Stage::Geometry => 0x8003,
        _ => 0x8001,
    };
    let [clipping, culling] = [0, 8].map(|low| registers.get(byte("GRAS_xS_CL_CNTL", clip_control, low)));
    let (clipping, culling) = (clipping?, culling?);
    let passed =
        [twice("VPC_xS_CLIP_CNTL", clips, 0)?, registers.get(byte("PC_xS_OUT_CNTL.CLIP_MASK", out_control, 16))?];
    ensure!(passed == [clipping | culling; 2], "the masks of the clip and cull distances disagree");
    let halves = [twice("VPC_xS_CLIP_CNTL", clips, 8)?, twice("VPC_xS_CLIP_CNTL", clips, 16)?];
    let distances =
        |mask: u32| (0..8).filter(|it| mask >> it & 1 != 0).map(|it| at(halves[it as usize / 4] + it % 4)).collect();
    let position = registers.get(byte("VPC_xS_PACK.POSITIONLOC", own(0x9301), 8))?;
    Ok(Vertex {
        position: [0, 1, 2, 3].map(|component| at(position + component)),
        point_size: enabled(
            &[bit("PC_xS_OUT_CNTL.PSIZE", out_control, 8)],
            registers.get(byte("VPC_xS_PACK.PSIZELOC", own(0x9301), 16))?,
        )?,
        layer: layer_or_view(0)?,
        viewport: layer_or_view(1)?,
        clip_distances: distances(clipping),
        cull_distances: distances(culling),
        varyings: (0..).zip(storage).filter_map(|(location, word)| Some((location, (*word)?))).collect(),
    })
}

/// What the fragment shader finds at each location, in one quad. After a geometry shader the chip has no `primitive` id
/// to put there.
pub fn varyings(
    registers: &Registers,
    modes: &[Option<u32>],
    quad: &Quad,
    primitive: Option<u32>,
    storage: &[Locations],
    poison: u32,
) -> Result<Vec<Varying>> {
    let primitive_id = registers.get(byte("VPC_CNTL_0.PRIMIDLOC", 0x9304, 8))?;
    let enables = [bit("PC_PS_CNTL.PRIMITIVEIDEN", 0x9806, 0), bit("VFD_CONTROL_6.PRIMID4PSEN", 0xa006, 0)];
    ensure!((registers.agreed(&enables)? == 1) == (primitive_id != NO_LOCATION), "the primitive's id is half enabled");
    let varying = |(location, &mode): (u32, &Option<u32>)| {
        let low = location % 16 * 2;
        let vertices =
            match (mode, registers.get(bits("VPC_VARYING_PS_REPL_MODE", 0x9208 + location / 16, low, low + 1))?) {
                (None, _) => [poison; 3],
                (_, axis @ (1 | 2)) => [quad.point_coord[axis as usize - 1]; 3],
                (_, 3) => [(1.0 - f32::from_bits(quad.point_coord[1])).to_bits(); 3],
                _ if let Some(id) = primitive.filter(|_| location == primitive_id) => [id; 3],
                (Some(fields::ZERO), _) => [0; 3],
                (Some(fields::ONE), _) => [1f32.to_bits(); 3],
                _ => quad.corners.map(|corner| storage[corner][location as usize].unwrap_or(poison)),
            };
        Ok(Varying { vertices, flat: mode == Some(fields::FLAT) })
    };
    (0..).zip(modes).map(varying).collect()
}
