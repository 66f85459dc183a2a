//! Linked pairs in the simulators, where the hardware's own places carry the varyings; and the pairs that do not fit.

use kshade::api::{Compiled, RegisterWrite, Stage, State, SupplyKind, slot, state_flag, tess_mode};
use kshade::builder::{Interpolation, Value};
use kshade::host::{self, Binary};
use kshade::internals::arena::Subject;
use kshade::{Error, ErrorCode, Linkage, Request, Target};

use crate::{record, request};

const POISON: u32 = 0x7fed_bad5;
/// They have no stream for a draw.
const EARLY_ADRENO: [Target; 3] = [Target::A330, Target::A420, Target::A530];

fn compile(target: Target, source: impl AsRef<[u8]>, state: State) -> Binary {
    host::compile(&Request { state, ..request(target, source.as_ref()) }).unwrap()
}

fn link(earlier: &Binary, later: &Binary) -> Result<Vec<RegisterWrite>, Error> {
    let mut linkage = Linkage::default();
    let outcome = kshade::link(&earlier.result, &later.result, &mut linkage);
    assert!(outcome.is_ok() || linkage.registers.is_empty());
    outcome.map(|()| linkage.registers.to_vec())
}

fn masked(slots: &[u32]) -> State {
    let varyings = slots.iter().fold(0, |mask, slot| mask | 1 << slot);
    State { varyings, flags: state_flag::LINKED, ..State::default() }
}

/// What the vertex shader writes to a component.
fn marker(slot: u32, component: u32) -> f32 {
    (10 * slot + component + 1) as f32
}

/// Writes so many components of each slot.
fn vertex_shader(outputs: &[(u32, u32)]) -> Vec<u8> {
    record(Stage::Vertex, |b| {
        for &(slot, width) in outputs {
            let components = (0..width).map(|component| b.float(marker(slot, component)));
            b.output(slot, components.reduce(|vector, next| b.join(vector, next)).unwrap());
        }
    })
}

/// Copies each input to a colour target.
fn fragment_shader(inputs: &[(u32, u32, Interpolation)]) -> Vec<u8> {
    record(Stage::Fragment, |b| {
        let values: Vec<Value> = inputs.iter().map(|&(slot, width, mode)| b.input(slot, width, mode)).collect();
        (slot::COLOR_TARGET..).zip(values).for_each(|(target, value)| b.output(target, value));
    })
}

const WRITTEN: &[(u32, u32)] =
    &[(0, 4), (2, 2), (5, 3), (9, 4), (slot::POSITION, 4), (slot::POINT_SIZE, 1), (slot::CLIP_DISTANCE, 3)];
const READ: &[(u32, u32, Interpolation)] = &[
    (9, 4, Interpolation::Linear),
    (5, 3, Interpolation::Flat),
    (2, 4, Interpolation::Smooth),
    (4, 2, Interpolation::Smooth),
    (3, 2, Interpolation::Flat),
];

/// Runs a pair, compiled alone and with a mask. `draw` gives the colour targets.
fn varyings_arrive(
    target: Target,
    written: &[(u32, u32)],
    read: &[(u32, u32, Interpolation)],
    draw: impl Fn(&Binary, &Binary, &[RegisterWrite]) -> Vec<[u32; 4]>,
) {
    let mask = masked(&[2, 5, 9]);
    for (first, second) in [(State::default(), State::default()), (mask, mask), (State::default(), mask)] {
        let (vertex, fragment) =
            (compile(target, vertex_shader(written), first), compile(target, fragment_shader(read), second));
        let colors = draw(&vertex, &fragment, &link(&vertex, &fragment).unwrap());
        assert_eq!(colors.len(), read.len());
        for (&(slot, width, _), color) in read.iter().zip(colors) {
            let given = written.iter().find(|output| output.0 == slot).map_or(0, |output| output.1);
            let expected: Vec<_> = (0..width).map(|at| if at < given { marker(slot, at) } else { 0.0 }).collect();
            assert_eq!(color.map(f32::from_bits)[..width as usize], expected, "slot {slot} on {target}");
        }
    }
}

/// A stage's register writes and the linkage, in the order in which a driver makes them.
fn writes<'a>(stages: &'a [&Compiled], linkage: &'a [RegisterWrite]) -> impl Iterator<Item = &'a RegisterWrite> {
    stages.iter().flat_map(|stage| stage.registers.iter()).chain(linkage)
}

fn value_of(writes: &[RegisterWrite], offset: u32) -> u32 {
    writes.iter().find(|write| write.offset == offset).unwrap_or_else(|| panic!("no write to {offset:#x}")).value
}

#[test]
fn a_draw_brings_each_varying_to_its_input() {
    use kshade::api::{Work, topology};
    use kshade::internals::sim::driver::Scene;
    use kshade::internals::sim::raster::{Quad, Rasterizer};
    for target in crate::targets().filter(|target| !EARLY_ADRENO.contains(target)) {
        // Adreno cannot make up a flat input.
        let read = if crate::common::ADRENO.contains(&target) { &READ[..4] } else { READ };
        varyings_arrive(target, WRITTEN, read, |vertex, fragment, _| {
            let mut scene = Scene::new(target, POISON);
            scene.machine.rasterizer =
                Rasterizer::Quads(vec![Quad { coverage: 1, frag_coord: [1.0; 4], ..Quad::default() }]);
            let work = Work { topology: topology::TRIANGLE_LIST, count: 3, instances: 1, ..Work::default() };
            let trace = scene.launch(&[vertex, fragment], work).unwrap();
            trace.fragments[0].1[0].colors.values().map(|color| color.map(|word| word.unwrap_or(POISON))).collect()
        });
    }
}

#[cfg(feature = "nv50")]
#[test]
fn tesla_maps_its_results() {
    use kshade::internals::sim::nv50::methods::graphics::FP_INTERPOLANT_CTRL;
    use kshade::internals::sim::nv50::{Chip, Gpu, Interpolant, Quad, Vertex};
    fn load<'a>(binary: &'a Binary, stages: &[&Compiled], linkage: &[RegisterWrite]) -> Gpu<'a> {
        let mut gpu = Gpu::new(Chip::Gt215, binary.code(), 0, POISON);
        for write in writes(stages, linkage) {
            gpu.methods.write(write.offset, gpu.methods.or_zero(write.offset) & !write.mask | write.value);
        }
        for supply in binary.result.supplies.iter() {
            if supply.kind == SupplyKind::CodeAddress {
                gpu.methods.write(supply.offset, 0);
                continue;
            }
            assert_eq!((supply.kind, supply.first, supply.offset), (SupplyKind::Literals, 0, 0));
            let literals = binary.upload()[binary.result.summary.constants_offset as usize..].as_chunks().0;
            gpu.constants[0] = Some(literals.iter().map(|&word| u32::from_le_bytes(word)).collect());
        }
        gpu
    }
    varyings_arrive(Target::Nva3, WRITTEN, READ, |vertex, fragment, linkage| {
        let stages = [&*vertex.result, &*fragment.result];
        let mut gpu = load(vertex, &stages, linkage);
        let results = gpu.shade_vertices(&[Some(Vertex::default())]).unwrap().remove(0);
        let mapped = gpu.map_results(kshade::internals::sim::nv50::ProgramKind::Vertex, &results).unwrap();
        let markers = |slot, count| (0..count).map(move |component| marker(slot, component).to_bits());
        assert!(mapped[..7].iter().copied().eq(markers(slot::POSITION, 4).chain(markers(slot::CLIP_DISTANCE, 3))));
        assert_eq!([0x1908, 0x1510].map(|method| value_of(linkage, method)), [3 << 8 | 4, 0b111]);
        assert_eq!(mapped[value_of(linkage, 0x1910) as usize >> 4], marker(slot::POINT_SIZE, 0).to_bits());

        // Slot 9 alone is linear, so the wrong kind of interpolation finds poison.
        let interpolant = |&word: &u32| {
            let (right, wrong) = (Interpolant::constant(word), Interpolant::constant(POISON));
            match markers(9, 4).any(|marker| marker == word) {
                true => Interpolant { linear: right.linear, ..wrong },
                false => Interpolant { linear: wrong.linear, ..right },
            }
        };
        let first = gpu.methods.or_zero(FP_INTERPOLANT_CTRL) as usize >> 8 & 0xff;
        let inputs = mapped[first..].iter().map(interpolant).collect();
        let quad = Quad { positions: [[0.5, 0.5, 0.5, 0.25]; 4], covered: 1, inputs, ..Quad::default() };
        let [registers, ..] = load(fragment, &stages, linkage).shade_quad(&quad).unwrap();
        registers.unwrap().as_chunks().0.to_vec()
    });
}

#[cfg(feature = "nv50")]
#[test]
fn tesla_links_what_the_rasteriser_makes_and_refuses_what_it_cannot() {
    let compile = |source: Vec<u8>| compile(Target::Nv50, source, State::default());
    let text = "VERT\nPROPERTY NUM_CLIPDIST_ENABLED 1\nPROPERTY NUM_CULLDIST_ENABLED 1\nDCL OUT[0], CLIPDIST[0]\nEND";
    let inputs = [(slot::POINT_COORD, 2, Interpolation::Smooth), (slot::PRIMITIVE_ID, 1, Interpolation::Flat)];
    let linkage = link(&compile(text.into()), &compile(fragment_shader(&inputs))).unwrap();
    // After the position and two distances, entries 6 and 7 are the point's coordinates, and 8 is the primitive's id.
    let methods = [0x1940, 0x13c0, 0x1914, 0x164c, 0x16ac].map(|method| value_of(&linkage, method));
    assert_eq!(methods, [0x10, 0x2100_0000, 8, 0x100, 9]);

    let wide = compile(fragment_shader(&[(0, 4, Interpolation::Flat)]));
    assert_eq!(link(&compile(vertex_shader(&[(slot::LAYER, 1)])), &wide).unwrap_err().code, ErrorCode::Unsupported);
    let wide = compile(record(Stage::Fragment, |b| {
        let inputs = (0..15).map(|slot| b.input(slot, 4, Interpolation::Flat));
        b.output(slot::COLOR_TARGET, inputs.reduce(|sum, next| b.binary(kshade::builder::Op::Xor, sum, next)).unwrap());
    }));
    assert!(link(&compile(vertex_shader(&[])), &wide).is_ok());
    assert_eq!(link(&compile(vertex_shader(WRITTEN)), &wide).unwrap_err().code, ErrorCode::Limit);
}

#[track_caller]
fn refused(earlier: &Binary, later: &Binary, cause: &str) -> Error {
    let error = link(earlier, later).unwrap_err();
    assert!(error.code == ErrorCode::InvalidRequest && error.cause.contains(cause), "{error}");
    error
}

#[test]
fn stages_must_be_neighbours_on_one_chip() {
    let vertex = compile(Target::Gfx1010, vertex_shader(WRITTEN), State::default());
    let [own, other] =
        [Target::Gfx1010, Target::Gfx1030].map(|target| compile(target, fragment_shader(READ), State::default()));
    refused(&vertex, &other, "different targets");
    refused(&own, &vertex, "cannot follow");
    refused(&vertex, &vertex, "cannot follow");
    refused(&vertex, &Binary { output: Vec::new(), result: Box::default() }, "failed to compile");
}

#[test]
fn a_gfx10_primitive_id_must_be_passed_on() {
    let fragment =
        compile(Target::Gfx1010, fragment_shader(&[(slot::PRIMITIVE_ID, 1, Interpolation::Flat)]), State::default());
    let vertex = |state| compile(Target::Gfx1010, vertex_shader(WRITTEN), state);
    let error = refused(&vertex(State::default()), &fragment, "primitive's id");
    assert_eq!((error.subject, error.number), (Subject::Slot, slot::PRIMITIVE_ID));
    // Flat, from the parameter after slot 2's.
    assert_eq!(value_of(&link(&vertex(masked(&[2, slot::PRIMITIVE_ID])), &fragment).unwrap(), 0x28644), 1 << 10 | 1);
}

#[test]
fn tessellation_stages_must_agree() {
    let control = "TESS_CTRL\nPROPERTY TCS_VERTICES_OUT 3\nDCL IN[][0], GENERIC[0]\nDCL SV[0], INVOCATIONID
        DCL OUT[][0], GENERIC[1]\nDCL ADDR[0]\nUARL ADDR[0].x, SV[0].xxxx\nMOV OUT[ADDR[0].x][0], IN[1][0]\nEND";
    let evaluation = "TESS_EVAL\nPROPERTY TES_PRIM_MODE 4\nPROPERTY TES_SPACING 2\nDCL IN[][0], GENERIC[1]
        DCL OUT[0], POSITION\nMOV OUT[0], IN[0][0]\nEND";
    let mask = masked(&[1, 2]);
    let [control, evaluation] = [control, evaluation].map(|text| move |state| compile(Target::Gfx1010, text, state));
    // Triangles, with the spacing that only the control shader knows, clockwise once the origin has turned them round.
    let odd = control(State { tess_modes: tess_mode::FRACTIONAL_ODD, ..mask });
    assert_eq!(value_of(&link(&odd, &evaluation(mask)).unwrap(), 0x28b6c), 1 | 2 << 2 | 2 << 5);
    assert!(link(&control(State::default()), &evaluation(State::default())).is_ok());

    refused(&odd, &evaluation(State::default()), "different masks");
    refused(&odd, &evaluation(masked(&[0, 1])), "different masks");
    refused(&odd, &evaluation(State { patch_vertices: 4, ..mask }), "another number of vertices");
    refused(&control(State { tess_modes: tess_mode::QUADS, ..mask }), &evaluation(mask), "contradict");
    refused(&compile(Target::Gfx1010, vertex_shader(WRITTEN), mask), &odd, "as `previous`");
}

#[cfg(feature = "ir3")]
mod adreno {
    use std::collections::BTreeMap;

    use kshade::api::Varying;
    use kshade::internals::sim::{self, case::Run};

    use super::*;

    /// The stage with the registers that the chip has once the linkage is written.
    fn with_linkage(stage: &Binary, linkage: &[RegisterWrite]) -> Binary {
        let mut merged = BTreeMap::new();
        for write in writes(&[&stage.result], linkage) {
            let register = merged.entry(write.offset).or_insert(*write);
            (register.mask, register.value) = (register.mask | write.mask, register.value & !write.mask | write.value);
        }
        let mut linked = stage.clone();
        linked.result.registers.clear();
        linked.result.registers.assign(&merged.into_values().collect::<Vec<_>>()).unwrap();
        linked
    }

    /// Without a stream the simulator runs one stage at a time. So it is asked what the links leave where the fragment
    /// shader looks.
    #[test]
    fn links_lead_to_the_fragment_shaders_locations() {
        for target in EARLY_ADRENO {
            let written = &WRITTEN[..WRITTEN.len() - usize::from(matches!(target, Target::A330 | Target::A420))];
            varyings_arrive(target, written, &READ[..4], |vertex, fragment, linkage| {
                let (mut vertex, fragment) = (with_linkage(vertex, linkage), with_linkage(fragment, linkage));
                let as_output = |input: &Varying| {
                    let output = vertex.result.outputs.iter().find(|output| output.slot == input.slot)?;
                    Some(Varying { components: input.components & output.components, ..*input })
                };
                let wanted: Vec<_> = fragment.result.inputs.iter().filter_map(as_output).collect();
                vertex.result.outputs.clear();
                vertex.result.outputs.assign(&wanted).unwrap();
                let stored = sim::run(&vertex, &Run::default()).unwrap().outputs;

                let word = |slot: u32, at: usize| stored.get(&slot).and_then(|words| *words.get(at)?).unwrap_or(POISON);
                let inputs = READ.iter().map(|&(slot, ..)| (slot, (0..4).map(|at| word(slot, at)).collect())).collect();
                let colors = sim::run(&fragment, &Run { inputs, ..Run::default() }).unwrap().outputs;
                let whole = |color: &Vec<Option<u32>>| {
                    std::array::from_fn(|at| color.get(at).copied().flatten().unwrap_or(POISON))
                };
                colors.values().map(whole).collect()
            });
        }
    }

    /// The expected words are laid out by Mesa's register database. Thirteen locations hold varyings.
    #[test]
    fn the_rasteriser_is_told_where_its_inputs_are() {
        for (target, outputs, expected) in [
            // PC_PRIM_VTX_CNTL, VPC_ATTR, VPC_PACK and SP_VS_PARAM_REG, which counts a link for the unwritten slot too.
            (
                Target::A330,
                6,
                &[(0x21ec, 1 << 26 | 4), (0x2280, 1 << 9 | 13), (0x2281, 13 << 16), (0x22c6, 4 << 20)][..],
            ),
            (Target::A420, 6, &[(0x21c4, 1 << 26 | 1), (0x2140, 1 << 9 | 13), (0x2141, 13 << 16), (0x22c6, 4 << 20)]),
            // The position is at 13, the point size at 17, and three distances end at 21.
            (
                Target::A530,
                7,
                &[(0xe280, 21), (0xe384, 21), (0xe385, 1 << 11), (0xe29d, 17 << 8), (0xe29a, 0xff_12_07), (0xe592, 6)],
            ),
            (
                Target::A630,
                7,
                &[(0x9301, 0x11_0d_15), (0x9b01, 0x07_01_15), (0x9101, 0xff_12_07), (0x8001, 7), (0x9212, !0x1fff)],
            ),
        ] {
            let [vertex, fragment] = [vertex_shader(&WRITTEN[..outputs]), fragment_shader(&READ[..4])]
                .map(|it| compile(target, it, State::default()));
            let linkage = link(&vertex, &fragment).unwrap();
            expected.iter().for_each(|&(offset, value)| assert_eq!(value_of(&linkage, offset), value, "{offset:#x}"));
        }
    }

    #[test]
    fn each_generation_links_or_refuses_the_special_slots() {
        use Interpolation::*;
        let pair = |target, outputs: &[_], inputs: &[_]| {
            let [vertex, fragment] =
                [vertex_shader(outputs), fragment_shader(inputs)].map(|it| compile(target, it, State::default()));
            link(&vertex, &fragment)
        };
        let inputs = [(slot::PRIMITIVE_ID, 1, Flat), (slot::VIEWPORT, 1, Flat), (slot::POINT_COORD, 2, Smooth)];
        let linkage = pair(Target::A630, &[(slot::LAYER, 1)], &inputs).unwrap();
        // The id at 0, a viewport of zero at 1, the point's coordinates at 2, and the layer at 4.
        let words = [0x9304, 0x9806, 0x9200, 0x9208, 0x9104, 0x809b].map(|offset| value_of(&linkage, offset));
        assert_eq!(words, [0, 1, 2 << 2, 0b1001 << 4, 0xff_ff_04, 1]);

        let error = pair(Target::A630, &[(3, 1)], &[(3, 2, Flat)]).unwrap_err();
        assert_eq!((error.code, error.subject, error.number), (ErrorCode::InvalidRequest, Subject::Slot, 3));
        assert_eq!(pair(Target::A530, &[(slot::LAYER, 1)], &[]).unwrap_err().code, ErrorCode::Unsupported);
        assert_eq!(pair(Target::A420, &[(slot::CLIP_DISTANCE, 1)], &[]).unwrap_err().code, ErrorCode::Unsupported);

        // Every location is taken, so the position has none.
        let full = record(Stage::Fragment, |b| {
            let inputs = (0..32).map(|slot| b.input(slot, 4, Smooth));
            b.output(
                slot::COLOR_TARGET,
                inputs.reduce(|sum, next| b.binary(kshade::builder::Op::Fadd, sum, next)).unwrap(),
            );
        });
        let [vertex, fragment] = [vertex_shader(&[]), full].map(|it| compile(Target::A630, it, State::default()));
        assert_eq!(link(&vertex, &fragment).unwrap_err().code, ErrorCode::Limit);
    }
}
