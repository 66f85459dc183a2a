//! Linked pairs in the simulators, where the hardware's own places carry the varyings; and the pairs that do not fit.

use kshade::api::{Compiled, RegisterWrite, Stage, State, SupplyKind, slot, state_flag, tess_mode};
use kshade::arena::Subject;
use kshade::builder::{Interpolation, Value};
use kshade::host::{self, Binary};
use kshade::{Error, ErrorCode, Linkage, Request, Target};

use crate::{record, request};

const POISON: u32 = 0x7fed_bad5;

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
    read: &[(u32, u32, Interpolation)],
    draw: impl Fn(&Binary, &Binary, &[RegisterWrite]) -> Vec<[u32; 4]>,
) {
    let mask = masked(&[2, 5, 9]);
    for (first, second) in [(State::default(), State::default()), (mask, mask), (State::default(), mask)] {
        let (vertex, fragment) =
            (compile(target, vertex_shader(WRITTEN), first), compile(target, fragment_shader(read), second));
        let colors = draw(&vertex, &fragment, &link(&vertex, &fragment).unwrap());
        assert_eq!(colors.len(), read.len());
        for (&(slot, width, _), color) in read.iter().zip(colors) {
            let written = WRITTEN.iter().find(|output| output.0 == slot).map_or(0, |output| output.1);
            let expected: Vec<_> = (0..width).map(|at| if at < written { marker(slot, at) } else { 0.0 }).collect();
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
fn gfx10_attributes_take_their_parameters() {
    use kshade::sim::gfx10::{Chip, Gpu, Program, Quad, Vertex, WaveSize, registers};
    varyings_arrive(Target::Gfx1030, READ, |vertex, fragment, linkage| {
        let mut gpu = Gpu::new(0x12, POISON);
        for write in writes(&[&vertex.result, &fragment.result], linkage) {
            gpu.registers.write_masked(write.offset, write.mask, write.value);
        }
        let [vertex, fragment] = [(vertex, registers::VS), (fragment, registers::PS)].map(|(binary, stage)| {
            gpu.load_code(stage, binary.upload().to_vec());
            Program::decode(binary.code(), Chip::Gfx1030, WaveSize::Wave64).unwrap()
        });
        let exported = gpu.run_vertices(&vertex, &[Vertex::default()]).unwrap().remove(0).parameters;
        let parameters = exported.iter().map(|(&at, words)| (at, words.map(|word| [word.unwrap_or(POISON); 3])));
        let quad = Quad { coverage: 1, parameters: parameters.collect(), ..Quad::default() };
        let colors = gpu.run_quads(&fragment, &[quad]).unwrap().remove(0).colors;
        colors.values().map(|color| color.map(|word| word.unwrap_or(POISON))).collect()
    });
}

#[cfg(feature = "nv50")]
#[test]
fn tesla_maps_its_results() {
    use kshade::sim::nv50::methods::graphics::FP_INTERPOLANT_CTRL;
    use kshade::sim::nv50::{Chip, Gpu, Interpolant, Quad, Vertex};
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
    varyings_arrive(Target::Nva3, READ, |vertex, fragment, linkage| {
        let stages = [&*vertex.result, &*fragment.result];
        let mut gpu = load(vertex, &stages, linkage);
        let results = gpu.shade_vertices(&[Some(Vertex::default())]).unwrap().remove(0);
        let mapped = gpu.map_results(&results).unwrap();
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
