//! A case is one stage, and a draw needs more. These are the others, written as TGSI and compiled once for each shape.

use std::sync::{Arc, LazyLock, Mutex};

use anyhow::Result;
use hashbrown::HashMap;

use crate::api::{State, Summary, Varying, slot};
use crate::host::{self, Binary};
use crate::{Request, Source, Target};

/// The vertices that [`vertex_shader`]'s table has room for: those of two primitives.
pub const TABLE_VERTICES: usize = 12;
const WRITE_POSITION: &str = "MOV OUT[0], IMM[0].xxxw\n";

/// A vertex shader that writes what the next stage reads, and one entry for each slot that it writes. Uniform
/// buffer 0 has four words for each of those, vertex after vertex.
pub fn vertex_shader(later: &Summary, inputs: &[Varying]) -> Result<(Arc<Binary>, Vec<Varying>)> {
    let mut slots: Vec<Varying> = Vec::new();
    for input in inputs {
        match slots.iter_mut().find(|other| other.slot == input.slot) {
            Some(other) => other.components |= input.components,
            None => slots.push(*input),
        }
    }
    let (clip, cull, count) = (later.clip_distances, later.cull_distances, slots.len().max(1));
    let mut declarations = format!(
        "VERT\nPROPERTY NUM_CLIPDIST_ENABLED {clip}\nPROPERTY NUM_CULLDIST_ENABLED {cull}\nDCL SV[0], VERTEXID\n\
         DCL CONST[0][0..{}]\nDCL TEMP[0]\nDCL ADDR[0]\nDCL OUT[0], POSITION\n",
        TABLE_VERTICES * count - 1
    );
    let mut body = format!(
        "IMM[0] UINT32 {{0, 0, {count}, 1065353216}}\n{WRITE_POSITION}\
         UMUL TEMP[0].x, SV[0].xxxx, IMM[0].zzzz\nUARL ADDR[0].x, TEMP[0].xxxx\n"
    );
    for (index, input) in slots.iter().enumerate() {
        let (mask, output) = (mask_of(input), if u32::from(input.slot) == slot::POSITION { 0 } else { index + 1 });
        if output != 0 {
            declarations += &format!("DCL OUT[{output}].{mask}, {}\n", semantic(input.slot.into()));
        }
        body += &format!("MOV OUT[{output}].{mask}, CONST[0][ADDR[0].x+{index}]\n");
    }
    let text = declarations + &body + "END\n";
    // The inputs may fill a chip's varying storage. The quads are stated, so the draw can then do without a position.
    let without_position = |_| compiled(later.target, text.replace(WRITE_POSITION, ""));
    Ok((compiled(later.target, text.clone()).or_else(without_position)?, slots))
}

/// A geometry shader that passes on a point or a triangle from [`vertex_shader`], for a chip on which no other stage can
/// give a fragment its layer or its viewport. No vertex can tell it the primitive's ID.
pub fn geometry_shader(
    fragment: &Summary,
    slots: &[Varying],
    corners: usize,
    primitive_id: u32,
) -> Result<Arc<Binary>> {
    let (input, output) = if corners == 1 { ("POINTS", "POINTS") } else { ("TRIANGLES", "TRIANGLE_STRIP") };
    let mut text = format!(
        "GEOM\nPROPERTY GS_INPUT_PRIMITIVE {input}\nPROPERTY GS_OUTPUT_PRIMITIVE {output}\n\
         PROPERTY GS_MAX_OUTPUT_VERTICES {corners}\nPROPERTY NUM_CLIPDIST_ENABLED {}\nPROPERTY NUM_CULLDIST_ENABLED {}\n",
        fragment.clip_distances, fragment.cull_distances
    );
    for (index, varying) in slots.iter().enumerate() {
        let name = semantic(varying.slot.into());
        if !is_id(varying) {
            text += &format!("DCL IN[][{index}], {name}\n");
        }
        text += &format!("DCL OUT[{index}].{}, {name}\n", mask_of(varying));
    }
    text += &format!("IMM[0] UINT32 {{0, {primitive_id}, 0, 0}}\n");
    for corner in 0..corners {
        for (index, varying) in slots.iter().enumerate() {
            let source = if is_id(varying) { "IMM[0].yyyy".into() } else { format!("IN[{corner}][{index}]") };
            text += &format!("MOV OUT[{index}].{}, {source}\n", mask_of(varying));
        }
        text += "EMIT IMM[0].xxxx\n";
    }
    compiled(fragment.target, text + "END\n")
}

pub fn is_id(varying: &Varying) -> bool {
    u32::from(varying.slot) == slot::PRIMITIVE_ID
}

pub fn mask_of(varying: &Varying) -> String {
    "xyzw".chars().zip(0..).filter(|&(_, bit)| varying.components >> bit & 1 != 0).map(|(name, _)| name).collect()
}

/// TGSI's name for a slot.
pub fn semantic(number: u32) -> String {
    let (name, first) = match number {
        slot::GENERIC..slot::FRONT_COLOR => ("GENERIC", slot::GENERIC),
        slot::FRONT_COLOR..slot::BACK_COLOR => ("COLOR", slot::FRONT_COLOR),
        slot::BACK_COLOR..slot::FOG => ("BCOLOR", slot::BACK_COLOR),
        slot::FOG => ("FOG", number),
        slot::PRIMITIVE_ID => ("PRIM_ID", number),
        slot::LAYER => ("LAYER", number),
        slot::VIEWPORT => ("VIEWPORT_INDEX", number),
        slot::CLIP_DISTANCE..slot::POSITION => ("CLIPDIST", slot::CLIP_DISTANCE),
        slot::POSITION => ("POSITION", number),
        slot::POINT_SIZE => ("PSIZE", number),
        slot::TESS_LEVEL_OUTER => ("TESSOUTER", number),
        slot::TESS_LEVEL_INNER => ("TESSINNER", number),
        _ => ("PATCH", slot::PATCH.min(number)),
    };
    format!("{name}[{}]", number - first)
}

fn compiled(target: Target, text: String) -> Result<Arc<Binary>> {
    compiled_with(target, text, State::default())
}

pub fn compiled_with(target: Target, text: String, state: State) -> Result<Arc<Binary>> {
    type Cache = HashMap<(Target, String, State), Arc<Binary>>;
    static COMPILED: LazyLock<Mutex<Cache>> = LazyLock::new(Mutex::default);
    let (key, cache) = ((target, text, state), || COMPILED.lock().expect("no holder of the lock panics"));
    if let Some(binary) = cache().get(&key) {
        return Ok(binary.clone());
    }
    let source = Source { bytes: key.1.as_bytes(), ..Source::default() };
    let binary = Arc::new(host::compile(&Request { target, source, state, ..Request::default() })?);
    cache().insert(key, binary.clone());
    Ok(binary)
}
