//! A program of all five stages, in the TGSI that Mesa 25.0.7 sends to virgl.

use crate::chain::compile_chain;
use crate::common::{A6XX, GFX10, floats};
use kshade::api::{Bound, Range, ResourceKind, Stage, State, View, Work, topology, vk_format};
use kshade::internals::sim::driver::Scene;
use kshade::internals::sim::gfx10::POISON;
use kshade::internals::sim::memory::Permission;
use kshade::internals::sim::raster::Rasterizer;

/// The vertex shader scales each z. The control shader gives each vertex the next one's, and after a barrier sums them.
/// The geometry shader's two invocations draw the patch's triangle in their layers.
const STAGES: [&str; 5] = [
    include_str!("mesa/chain.vert.tgsi"),
    include_str!("mesa/chain.tesc.tgsi"),
    include_str!("mesa/chain.tese.tgsi"),
    include_str!("mesa/chain.geom.tgsi"),
    include_str!("mesa/chain.frag.tgsi"),
];

#[test]
fn five_stages_as_mesa_emits_them_draw_their_layers() {
    let depths = [[0.25, 0.5, 0.75], [0.5, 1.0, 0.25]];
    let places = depths.map(|[a, b, c]| [[-1., -1., a, 1.], [3., -1., b, 1.], [-1., 3., c, 1.]]);
    for &target in GFX10.iter().chain(A6XX) {
        let stages = compile_chain(target, &STAGES, State { patch_vertices: 3, ..State::default() }, None);
        let mut scene = Scene::new(target, POISON);
        scene.machine.rasterizer = Rasterizer::Viewport([2, 2]);
        // The level of the control shader, and the scale of the vertex shader.
        for (set, constant) in [1., 4.].into_iter().enumerate() {
            scene.bind_words(Stage::TessControl, ResourceKind::UniformBuffer, 0, &floats([constant; 4])).unwrap();
            scene.resources[set].set = set as u32;
        }
        let Range { address, bytes } =
            scene.map("the places", &floats(places.as_flattened().as_flattened()), Permission::Read);
        let (kind, format) = (ResourceKind::VertexBuffer, vk_format::R32G32B32A32_SFLOAT);
        let descriptor = scene.describe(&View { kind, address, bytes, format, stride: 16, ..View::default() }).unwrap();
        scene.resources.push(Bound { descriptor, ..Bound::default() });
        let work = Work { topology: topology::PATCH_LIST, count: 6, instances: 1, ..Work::default() };
        let trace = scene.launch(&Vec::from_iter(&stages), work).unwrap();

        let layers = Vec::from_iter(trace.vertices.iter().map(|vertex| vertex.layer.unwrap()));
        assert_eq!(layers, [[0; 3], [1; 3], [0; 3], [1; 3]].concat(), "{target}");
        // The sum; the vertices plus a level; the second z plus the patch's id; that id plus ten for each layer.
        let expected = [[6., 4., 2., 0.], [6., 4., 2., 10.], [7., 4., 5., 1.], [7., 4., 5., 11.]];
        let colors = Vec::from_iter(trace.fragments.iter().map(|(_, pixels)| pixels[0].colors[&0]));
        assert_eq!(colors, expected.map(|color| color.map(|it: f32| Some(it.to_bits()))), "{target}");
    }
}
