//! What reflection tells of a text.

use kshade::api::{Reflection, ResourceKind, Stage, slot};
use kshade::{Request, Source, host};

fn reflect(text: &str) -> Box<Reflection> {
    host::reflect(&Request { source: Source { bytes: text.as_bytes(), ..Source::default() }, ..Request::default() })
        .unwrap()
}

#[test]
fn each_register_of_a_resource_is_a_binding() {
    use ResourceKind::*;
    let found = reflect(
        "FRAG
        DCL IN[1].xy, GENERIC[5], CONSTANT
        DCL OUT[0], COLOR
        DCL CONST[2][0..9]
        DCL BUFFER[1]
        DCL HWATOMIC[0][0..2]
        DCL IMAGE[0], BUFFER, PIPE_FORMAT_R32_UINT, WR
        DCL SVIEW[0], CUBE, FLOAT
        DCL SAMP[0..1]
        TEX OUT[0], IN[1].xyyy, SAMP[1], 2D
        END",
    );
    let listed = Vec::from_iter(found.resources.iter().map(|it| (it.kind, it.binding, it.bytes)));
    let buffers =
        [(UniformBuffer, 2, 160), (StorageBuffer, 1, 0), (StorageBuffer, 128, 12), (StorageTexelBuffer, 0, 0)];
    assert_eq!(listed, [buffers, [(Texture, 0, 0), (Sampler, 0, 0), (Texture, 1, 0), (Sampler, 1, 0)]].concat());
    let (input, output) = (found.inputs[0], found.outputs[0]);
    assert_eq!((input.location, u32::from(input.slot), input.length, input.flat), (1, slot::GENERIC + 5, 2, true));
    assert_eq!((u32::from(output.slot), found.entry_points[0].stage), (slot::COLOR_TARGET, Stage::Fragment));
}

#[test]
fn a_fixed_block_is_the_workgroup() {
    let text =
        "COMP\nPROPERTY CS_FIXED_BLOCK_WIDTH 8\nPROPERTY CS_FIXED_BLOCK_HEIGHT 4\nPROPERTY CS_FIXED_BLOCK_DEPTH 1\nEND";
    assert_eq!(reflect(text).workgroup_size, [8, 4, 1]);
}
