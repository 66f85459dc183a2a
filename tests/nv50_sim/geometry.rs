//! What a geometry program reads and emits. These words are from Mesa's code, as envydis reads it.

use super::*;
use kshade::internals::sim::nv50::Primitive;
use kshade::internals::sim::nv50::methods::graphics::*;

const SECOND_VERTEX: &str = "
    00000209 c0200780  shl $a2 a[0x4] 0x0
    19800005 0423c780  mov b32 $r1 p[$a2]
    10000201 0403c788  mov b32 o[0x0] $r1
";
const EMIT: &str = "f0000201 c0000780  emit\n";
const RESTART: &str = "f0000401 c0000780  restart\n";
const END: &str = "f0000401 c0000781  exit restart";

/// On a primitive whose vertices have one word each, with room for three vertices of a strip.
fn emitted(listing: &[&str], vertices: &[u32]) -> Result<Vec<(bool, Option<u32>)>> {
    let code = assemble(ProgramKind::Geometry, &listing.concat());
    let mut gpu = Gpu::new(Chip::G80, &code, 0, POISON);
    let program = [(GP_START_ID, 0), (GP_REG_ALLOC_TEMP, 4), (VP_GP_BUILTIN_ATTR_EN, 0)];
    let output = [(GP_REG_ALLOC_RESULT, 1), (GP_VERTEX_OUTPUT_COUNT, 3), (GP_OUTPUT_PRIMITIVE_TYPE, 2)];
    program.into_iter().chain(output).for_each(|(method, value)| gpu.methods.write(method, value));
    let primitive = Primitive { vertices: vertices.iter().map(|&word| vec![word]).collect(), id: 0 };
    Ok(gpu.shade_primitives(&[primitive])?[0].iter().map(|it| (it.starts_strip, it.results[0])).collect())
}

#[test]
fn emitting_clears_the_outputs_and_a_restart_ends_the_strip() {
    let vertices = emitted(&[SECOND_VERTEX, EMIT, EMIT, RESTART, SECOND_VERTEX, EMIT, END], &[5, 6]).unwrap();
    assert_eq!(vertices, [(true, Some(6)), (false, None), (true, Some(6))]);
}

#[test]
fn a_program_must_keep_to_its_primitive_and_its_count() {
    assert_fails(emitted(&[SECOND_VERTEX, END], &[5]), "no word of the lane's primitive");
    assert_fails(emitted(&[SECOND_VERTEX, "1980040d 0423c780  mov b32 $r3 p[$a2+0x8]\n", END], &[5, 6]), "no word");
    assert_fails(emitted(&["10000c01 0423c780  mov b32 $r0 a[0x18]\n", END], &[5]), "beyond");
    assert_fails(emitted(&[&EMIT.repeat(4), END], &[5]), "past GP_VERTEX_OUTPUT_COUNT");
}
