//! All five stages and transform feedback in one draw, on every chip that claims them.
//!
//! The files in `mesa/` are what Mesa 25.0.7 gives virgl for one program. Its linker has packed varyings into the first
//! stage's position. The expected values are llvmpipe's for the same draw.

use crate::chain::compile_chain;
use crate::common::floats;
use kshade::Target;
use kshade::api::{Bound, Capture, Feedback, FeedbackBuffer, Range, ResourceKind, State, View, Work};
use kshade::api::{topology, vk_format};
use kshade::internals::sim::driver::Scene;
use kshade::internals::sim::gfx10::POISON;
use kshade::internals::sim::machine::Pixel;
use kshade::internals::sim::memory::Permission;
use kshade::internals::sim::raster::Rasterizer;

const STAGES: [&str; 5] = [
    include_str!("mesa/chain.vert.tgsi"),
    include_str!("mesa/chain.tesc.tgsi"),
    include_str!("mesa/chain.tese.tgsi"),
    include_str!("mesa/chain.geom.tgsi"),
    include_str!("mesa/chain.frag.tgsi"),
];

/// For each of two patches, and each of the geometry shader's two invocations: a triangle's corners, and its colour.
const TRIANGLES: [([[i16; 3]; 3], [i16; 4]); 4] = [
    ([[-2, 6, 0], [-1, -1, 1], [8, 0, 2]], [5, 5, 3, 9]),
    ([[-1, 7, 1], [0, 0, 2], [9, 1, 3]], [105, 105, 103, 109]),
    ([[1, 9, 4], [2, 2, 5], [11, 3, 6]], [15, 15, 16, 19]),
    ([[2, 10, 5], [3, 3, 6], [12, 4, 7]], [115, 115, 116, 119]),
];

#[test]
fn a_program_as_mesa_emits_it_is_captured_and_drawn() {
    let has_all = |&target: &Target| {
        kshade::features(target)
            .is_ok_and(|it| it.tessellation_shader && it.geometry_shader && it.max_transform_feedback_buffers != 0)
    };
    let mut table = Feedback { strides: [12, 0, 0, 0], ..Feedback::default() };
    table.captures.assign(&[Capture { output: 2, components: 3, ..Capture::default() }]).unwrap();
    let places = [0.0, 0.5].map(|z| [[-1.0, -1.0, z, 1.0], [3.0, -1.0, z, 1.0], [-1.0, 3.0, z, 1.0]]);
    for target in Target::ALL.into_iter().filter(has_all) {
        let stages = compile_chain(target, &STAGES, State { patch_vertices: 3, ..State::default() }, Some(&table));
        let mut scene = Scene::new(target, POISON);
        scene.machine.rasterizer = Rasterizer::Viewport([2, 2]);
        let Range { address, bytes } =
            scene.map("the places", &floats(places.as_flattened().as_flattened()), Permission::Read);
        let (kind, format) = (ResourceKind::VertexBuffer, vk_format::R32G32B32A32_SFLOAT);
        let descriptor = scene.describe(&View { kind, address, bytes, format, stride: 16, ..View::default() }).unwrap();
        scene.resources.push(Bound { descriptor, ..Bound::default() });
        let range = scene.map("the feedback buffer", &[POISON; 36], Permission::ReadWrite);
        scene.feedback = vec![FeedbackBuffer { range, ..FeedbackBuffer::default() }];

        let work = Work { topology: topology::PATCH_LIST, count: 6, instances: 1, ..Work::default() };
        let trace = scene.launch(&Vec::from_iter(&stages), work).unwrap_or_else(|error| panic!("{target}: {error:#}"));

        let whole = |word: u32| f32::from_bits(word) as i16;
        let captured = scene.machine.memory.read_words(range.address, 36).unwrap();
        let triangle = |(words, (_, pixels)): (&[u32], &(_, [Pixel; 4]))| {
            // The tessellator may start with any corner.
            let mut corners = [0, 3, 6].map(|at| [0, 1, 2].map(|axis| whole(words[at + axis])));
            corners.sort();
            (corners, pixels[0].colors[&0].map(|word| whole(word.unwrap())))
        };
        assert_eq!(Vec::from_iter(captured.chunks(9).zip(&trace.fragments).map(triangle)), TRIANGLES, "{target}");
    }
}
