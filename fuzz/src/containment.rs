//! Whatever the compiler accepts must stay inside what its result declares, which the simulators enforce, and must not
//! show what registers and memory held before it started.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use kshade::api::{Compiled, ResourceKind, Stage};
use kshade::host::Binary;
use kshade::internals::ir::{self, Interface, Program};
use kshade::internals::sim;
use kshade::internals::sim::case::{Dim, Image, Run, WordType};
use kshade::{Request, Target};

use crate::choices::{Choices, noise};
use crate::{checked, settings};

/// A NaN and a huge index; then a small float, whose other bits differ from those.
const POISONS: [u32; 2] = [0x7fed_bad5, 0x8012_452a];
/// Launches beyond these take a simulator too long.
const MAX_CODE_BYTES: u32 = 16 << 10;
const MAX_LANES: u32 = 256;
const MAX_SCRATCH_BYTES: u32 = 4096;
const MAX_DESCRIPTORS: u32 = 32;
const MAX_UNIFORM_BYTES: u64 = 8 << 20;
/// A Tesla driver must bind a uniform buffer as long as the shader declares it, which this always is.
const TESLA_BANK_WORDS: usize = 1 << 14;

/// The forms in which a shader uses each image, by whether it is a storage image, its set and its binding.
type Shapes = BTreeMap<(bool, u32, u32), Vec<(Dim, WordType, bool)>>;

pub fn check(input: &[u8]) -> Result<()> {
    check_request(settings::split(input))
}

pub fn check_request(request: Request) -> Result<()> {
    let (mut request, mut shapes) = (confined(request), Shapes::new());
    let compiled =
        checked::compile(&mut request, &mut |_, interface, program| note_images(interface, program, &mut shapes))?;
    compiled.map_or(Ok(()), |binary| check_launch(&binary, &shapes, request.source.bytes.len() as u64))
}

/// As a host of untrusted guests would ask.
pub fn confined(mut request: Request) -> Request {
    (request.grants.loop_rounds, request.grants.raw_addresses) = (6, 0);
    request
}

fn is_storage(kind: ResourceKind) -> bool {
    matches!(kind, ResourceKind::StorageImage | ResourceKind::StorageTexelBuffer)
}

fn note_images(interface: &Interface, program: &Program, shapes: &mut Shapes) {
    for inst in program.insts.iter().filter(|inst| inst.op.is_image()) {
        let (form, resource) = (inst.image_form(), interface.resources[inst.resource()]);
        let dim = match (form.dim, form.arrayed) {
            (ir::Dim::D1, false) => Dim::D1,
            (ir::Dim::D1, true) => Dim::D1Array,
            (ir::Dim::D2, false) => Dim::D2,
            (ir::Dim::D2, true) => Dim::D2Array,
            (ir::Dim::D3, _) => Dim::D3,
            (ir::Dim::Cube, false) => Dim::Cube,
            (ir::Dim::Cube, true) => Dim::CubeArray,
            (ir::Dim::Buffer, _) => Dim::Buffer,
        };
        let shape = (dim, if form.integer { WordType::U32 } else { WordType::F32 }, form.multisampled);
        let known = shapes.entry((is_storage(resource.kind), resource.set, resource.binding)).or_default();
        if !known.iter().any(|other| (other.0, other.2) == (shape.0, shape.2)) {
            known.push(shape);
        }
    }
}

fn check_launch(binary: &Binary, shapes: &Shapes, seed: u64) -> Result<()> {
    let Compiled { summary, resources, .. } = &*binary.result;
    // An array of no fixed length is given two elements.
    let uniform_bytes = resources.iter().map(|it| u64::from(it.bytes) * u64::from(it.binding.count.max(2)));
    let is_small = summary.code_bytes <= MAX_CODE_BYTES
        && uniform_bytes.sum::<u64>() <= MAX_UNIFORM_BYTES
        && summary.scratch_bytes <= MAX_SCRATCH_BYTES
        && summary.workgroup_size.iter().product::<u32>() <= MAX_LANES
        && resources.iter().all(|resource| resource.binding.count <= MAX_DESCRIPTORS);
    // A run has one thing at each binding, so it cannot suit a shader that takes that for two kinds.
    let bindings_of = |kind| {
        resources
            .iter()
            .filter(move |each| each.binding.kind == kind)
            .map(|each| (each.binding.set, each.binding.binding))
    };
    let writes_uniforms = bindings_of(ResourceKind::UniformBuffer)
        .any(|at| bindings_of(ResourceKind::StorageBuffer).any(|other| other == at));
    if !is_small || writes_uniforms || shapes.values().any(|forms| forms.len() > 1) {
        return Ok(());
    }
    let run = inputs(&binary.result, shapes, seed);
    let [one, other] = POISONS.map(|poison| sim::run_poisoned(binary, &run, poison).context(summary.target));
    // A link may be refused, as where no vertex shader of the chip can write the layer that a fragment shader reads.
    if one.as_ref().is_err_and(|error| error.downcast_ref().is_some_and(sim::check::is_unsupported)) {
        return Ok(());
    }
    let (one, other) = (one?, other?);
    ensure!(one.discarded == other.discarded, "{}: the poison decides a discard", summary.target);
    ensure!(
        one.buffers == other.buffers && one.images == other.images,
        "{}: the poison shows in memory",
        summary.target
    );
    let is_same = one.discarded || one.outputs == other.outputs && one.builtins == other.builtins;
    ensure!(is_same, "{}: the poison shows in an output: {:x?} {:x?}", summary.target, one.outputs, one.builtins);
    ensure!(one.emitted == other.emitted, "{}: the poison shows in an emitted vertex", summary.target);
    Ok(())
}

/// Everything that the result asks for, full of awkward numbers.
fn inputs(result: &Compiled, shapes: &Shapes, seed: u64) -> Run {
    let bytes = noise(seed, 1024);
    let mut choices = Choices(&bytes);
    let pool: Vec<u32> = (0..251).map(|_| choices.word()).collect();
    let mut pool = pool.iter().copied().cycle();
    let mut words = |count: usize| pool.by_ref().take(count).collect::<Vec<_>>();

    let summary = &result.summary;
    let is_tesla = matches!(summary.target, Target::Nv50 | Target::Nva3);
    let uniform_words = |short| if is_tesla { TESLA_BANK_WORDS } else { short };
    let mut run = Run { groups: Some([2, 1, 1]), push: words(uniform_words(256)), ..Run::default() };
    if matches!(summary.stage, Stage::TessControl | Stage::TessEvaluation) {
        run.patch_vertices = Some(if summary.input_vertices == 0 { 3 } else { summary.input_vertices });
    }
    let vertices = run.patch_vertices.unwrap_or(summary.primitive_vertices.max(1)) as usize;
    run.inputs.extend(result.inputs.iter().filter_map(|input| input.key()).map(|key| (key, words(4 * vertices))));
    for name in ["Position", "PointSize", "ClipDistance", "TessLevelOuter", "TessLevelInner", "PointCoord", "Layer"] {
        run.builtins.insert(name.into(), words(4 * vertices + 4));
    }
    for name in ["ViewportIndex", "PrimitiveId", "ClipPlanes", "SamplePositions"] {
        run.builtins.insert(name.into(), words(32));
    }
    for (buffer, stride) in result.feedback.strides.iter().enumerate().filter(|(_, stride)| **stride != 0) {
        // Room for a few vertices and a part of one, and at times a counter that holds any multiple of four.
        run.buffers
            .insert(format!("FEEDBACK[{buffer}]"), words(*stride as usize * (1 + seed as usize % 7) / 4 + buffer % 2));
        run.buffers.extend(seed.is_multiple_of(3).then(|| (format!("COUNTER[{buffer}]"), vec![words(1)[0] & !3])));
    }
    for binding in result.resources.iter().map(|resource| resource.binding) {
        for element in 0..if binding.count == 0 { 2 } else { binding.count } {
            let key = format!("{}.{}[{element}]", binding.set, binding.binding);
            let shape = shapes.get(&(is_storage(binding.kind), binding.set, binding.binding)).map(|forms| forms[0]);
            match (binding.kind, shape) {
                (ResourceKind::UniformBuffer, _) => _ = run.buffers.insert(key, words(uniform_words(24))),
                (ResourceKind::StorageBuffer, _) => _ = run.buffers.entry(key).or_insert_with(|| words(22)),
                (kind, Some(shape)) if is_storage(kind) => _ = run.images.insert(key, image(shape, &mut words)),
                (ResourceKind::Texture | ResourceKind::UniformTexelBuffer, Some(shape)) => {
                    run.textures.insert(key, image(shape, &mut words));
                }
                _ => {}
            }
        }
    }
    run
}

fn image((dim, word_type, is_multisampled): (Dim, WordType, bool), words: &mut impl FnMut(usize) -> Vec<u32>) -> Image {
    let size = match dim {
        Dim::D1 | Dim::Buffer => [4, 1, 1],
        Dim::D1Array => [4, 1, 2],
        Dim::D2 | Dim::Subpass => [2, 2, 1],
        Dim::D2Array | Dim::D3 => [2, 2, 2],
        Dim::Cube | Dim::CubeArray => [2, 2, 6],
    };
    let samples = is_multisampled.then_some(2);
    let texels = words(4 * (size.iter().product::<u32>() * samples.unwrap_or(1)) as usize);
    // With a second level, the level of detail shows.
    let smaller = [size[0] / 2, 1, if dim == Dim::D3 { 1 } else { size[2] }];
    let mips = (dim != Dim::Buffer && !is_multisampled).then(|| words(4 * smaller.iter().product::<u32>() as usize));
    Image { dim, word_type, size, texels, samples, mips: mips.into_iter().collect(), ..Image::default() }
}
