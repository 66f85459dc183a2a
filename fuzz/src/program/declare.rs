//! Chooses a program's stage, variables and memories, among those that its chip has.

use kshade::api::Stage;
use kshade::{DeviceFeatures, Target};

use super::atomics::{ATOMICS, Atomic, COMMUTING_ATOMICS, Cell, OTHER_ATOMICS};
use super::feedback::Capturing;
use super::operators::Need;
use super::{Kind, Memory, Program, Role, Space};
use crate::choices::{Choices, noise};

const SHARED_WORDS_ON_EVERY_CHIP: usize = 4000;

/// What a program may use, beside its needs.
pub struct Features {
    pub atomics: bool,
}

/// The float of level 0 that `bits` choose.
pub fn small_float(bits: u32) -> u32 {
    ((bits % 17) as f32 / 2.0 - 4.0).to_bits()
}

/// A program with no functions yet. Memory 0 takes its results, and memory 1 has different words for each lane.
pub fn declare(choices: &mut Choices, target: Target) -> (Program, Features) {
    use Target::*;
    let (is_gfx10, is_tesla) = (matches!(target, Gfx1010 | Gfx1030), matches!(target, Nv50 | Nva3));
    let is_modern = is_gfx10 || matches!(target, A618 | A630);
    let chip = kshade::features(target).expect("the build has the chip");
    let stage = match choices.below(13) {
        0..5 if target != A330 => Stage::Compute,
        5 if chip.tessellation_shader => Stage::TessControl,
        9 if chip.tessellation_shader => Stage::TessEvaluation,
        10.. if chip.geometry_shader => Stage::Geometry,
        index if index % 2 == 0 => Stage::Vertex,
        _ => Stage::Fragment,
    };
    let lanes = match stage {
        Stage::Compute => choices.pick(&[4, 1, 7, 7, 12, 33, 64, 70, 130]),
        Stage::TessControl => choices.pick(&[3, 1, 4, 7]),
        Stage::Geometry => choices.pick(&[1, 1, 2, 3, 5, 32]),
        _ => 1,
    };
    let most = choices.pick(&[3, 3, 6, 6, 12, 12, 30, 60, 150, 300]);
    let kinds = [Kind::Word, Kind::Word, Kind::Word, Kind::Word, Kind::Word, Kind::Float, Kind::Bool];
    let kinds = if choices.one_in(16) { &kinds[4..] } else { &kinds };
    let mut variables = vec![Kind::Word];
    variables.extend(noise(choices.byte().into(), most).iter().map(|&byte| kinds[usize::from(byte) % kinds.len()]));
    let is_tgsi = choices.one_in(3);

    let derivatives = stage == Stage::Fragment && choices.one_in(2);
    let is_spirv_compute = !is_tgsi && stage == Stage::Compute;
    let offered = [
        (Need::Nothing, true),
        (Need::Derivatives, derivatives),
        (Need::Votes, is_modern && stage == Stage::Compute && choices.one_in(3)),
        (Need::Subgroups, (is_modern && stage == Stage::Compute || is_gfx10 && !derivatives) && choices.one_in(3)),
        (Need::OtherWidths, choices.one_in(3)),
        (Need::Doubles, is_gfx10 && choices.one_in(3)),
        (Need::VariablePointers, !is_tgsi && choices.one_in(4)),
        (Need::FloatAtomics, !is_tgsi && target != Nv50),
        (Need::WideAtomics, !is_tgsi && is_gfx10),
        (Need::ChosenImages, !is_tgsi && is_modern && choices.one_in(2)),
        (Need::LaunchedSize, is_tgsi && stage == Stage::Compute && choices.one_in(4)),
        (Need::SharedBlocks, is_spirv_compute && chip.workgroup_memory_explicit_layout && choices.one_in(3)),
        (Need::LaneDerivatives, is_spirv_compute && chip.compute_derivative_group_linear && lanes % 4 == 0),
    ];
    let needs: Vec<_> = offered.into_iter().filter_map(|(need, is_offered)| is_offered.then_some(need)).collect();
    let (corners, max_vertices) = (choices.pick(&[1, 3, 2]), choices.pick(&[4, 1, 3, 6, 9, 20]));
    let float_modes = float_modes(choices, &chip, &needs);
    let (capturing, memories, functions) = Default::default();
    let mut program = Program {
        stage,
        is_tgsi,
        lanes,
        corners,
        max_vertices,
        capturing,
        float_modes,
        needs,
        variables,
        memories,
        functions,
    };
    let features = Features { atomics: target != Nv50 };

    let mut spaces =
        vec![Space::Private, Space::Private, Space::Private, Space::Uniform, Space::Uniform, Space::Texture];
    match stage {
        Stage::Compute => spaces.extend([Space::Shared, Space::Shared, Space::Storage]),
        _ => spaces.extend([Space::Input, Space::Output]),
    }
    // A helper lane does not store, so it would go on with other values than its quad.
    spaces.extend((is_modern && !derivatives).then_some(Space::Storage));
    spaces.extend((!is_tgsi).then_some(Space::Push));
    spaces.extend(program.has(Need::ChosenImages).then_some(Space::Texture));
    spaces.extend((is_tgsi && is_modern && stage == Stage::Fragment && !derivatives).then_some(Space::Framebuffer));
    spaces.extend((!is_tgsi && is_gfx10 && stage == Stage::Compute).then_some(Space::Raw));
    let [results, sources] = if stage == Stage::Compute { [Space::Storage; 2] } else { [Space::Output, Space::Input] };
    program.add(choices, results, Role::Owned, Kind::Word);
    program.add(choices, sources, Role::ReadOnly, Kind::Word);
    for _ in 0..choices.below(7) {
        let space = choices.pick(&spaces);
        let can_tally = features.atomics && stage == Stage::Compute && matches!(space, Space::Shared | Space::Storage);
        // TGSI's shared memory is one piece, and Tesla's textures give anything past their edge.
        let can_stray =
            !(matches!(space, Space::Raw | Space::Texture | Space::Framebuffer) || is_tgsi && space == Space::Shared);
        // Stray stores race, which GFX10's simulator takes for a missing wait if they come from several waves.
        let races = space == Space::Storage && is_gfx10 && lanes > 32;
        let (role, kind) = match choices.below(8) {
            7 | 6 if can_stray && !races => (Role::Decoy, Kind::Word),
            5 | 4 if can_tally => {
                let atomic = program.tally(choices);
                (Role::Tally(atomic), atomic.cell.kind())
            }
            5 if space == Space::Private => (Role::Owned, choices.pick(&[Kind::Float, Kind::Bool])),
            _ if space == Space::Framebuffer => (Role::ReadOnly, Kind::Float),
            _ if space.is_written() => (Role::Owned, Kind::Word),
            4 | 5 if space != Space::Texture => (Role::ReadOnly, Kind::Float),
            _ => (Role::ReadOnly, Kind::Word),
        };
        let count = program.memories.iter().filter(|memory| memory.space == space).count();
        let most = match space {
            Space::Push | Space::Raw | Space::Framebuffer => 1,
            Space::Output if is_tesla || target == A330 => 2,
            Space::Input | Space::Output => 3,
            _ => usize::MAX,
        };
        if count < most {
            program.add(choices, space, role, kind);
        }
        // TGSI declares no size, so a shader that needs more than the chip has cannot be refused.
        let shared = program.memories.iter().filter(|memory| memory.space == Space::Shared);
        if is_tgsi && shared.map(Memory::words).sum::<usize>() > SHARED_WORDS_ON_EVERY_CHIP {
            program.memories.pop();
        }
    }
    let may_capture = matches!(stage, Stage::Vertex | Stage::TessEvaluation | Stage::Geometry);
    if may_capture && chip.max_transform_feedback_buffers != 0 && choices.one_in(2) {
        let owned = program.memories.iter().filter(|it| (it.space, it.role) == (Space::Output, Role::Owned));
        let outputs = Vec::from_iter(owned.flat_map(|it| it.slot as u8..(it.slot + it.length) as u8));
        // The simulated driver gives an evaluation shader one point.
        program.corners = if stage == Stage::Geometry { corners } else { 1 };
        program.capturing = Some(Capturing::choose(choices, &chip, &outputs, stage == Stage::Geometry && corners == 1));
    }
    (program, features)
}

/// A program's floats are never tiny, and exact unless they come from another width. So these change no result.
fn float_modes(choices: &mut Choices, chip: &DeviceFeatures, needs: &[Need]) -> Vec<(&'static str, u32)> {
    let rounds = needs.contains(&Need::Doubles) || needs.contains(&Need::OtherWidths);
    let offered = [
        ("SignedZeroInfNanPreserve", 16, chip.shader_signed_zero_inf_nan_preserve_float16),
        ("SignedZeroInfNanPreserve", 32, chip.shader_signed_zero_inf_nan_preserve_float32),
        ("DenormPreserve", 16, chip.shader_denorm_preserve_float16),
        choices.pick(&[
            ("DenormPreserve", 32, chip.shader_denorm_preserve_float32),
            ("DenormFlushToZero", 32, chip.shader_denorm_flush_to_zero_float32),
        ]),
        choices.pick(&[
            ("RoundingModeRTE", 32, chip.shader_rounding_mode_rte_float32),
            ("RoundingModeRTZ", 32, chip.shader_rounding_mode_rtz_float32 && !rounds),
        ]),
    ];
    let has_any = choices.one_in(4);
    offered.into_iter().filter(|it| has_any && it.2 && choices.one_in(2)).map(|(mode, bits, _)| (mode, bits)).collect()
}

impl Program {
    /// An atomic that commutes.
    fn tally(&self, choices: &mut Choices) -> &'static Atomic {
        let is_offered = |atomic: &&Atomic| match atomic.cell {
            Cell::Word => true,
            Cell::Float => self.needs.contains(&Need::FloatAtomics),
            Cell::Long => self.needs.contains(&Need::WideAtomics),
            Cell::Double => self.needs.contains(&Need::WideAtomics) && self.needs.contains(&Need::Doubles),
        };
        choices.pick(&ATOMICS[..COMMUTING_ATOMICS].iter().chain(OTHER_ATOMICS).filter(is_offered).collect::<Vec<_>>())
    }

    fn add(&mut self, choices: &mut Choices, space: Space, role: Role, kind: Kind) {
        let rows = match space {
            Space::Input if self.memories.len() > 1 => self.input_vertices(),
            Space::Input if self.stage == Stage::TessControl => choices.pick(&[self.lanes, self.lanes, 5]),
            Space::Input if matches!(self.stage, Stage::TessEvaluation | Stage::Geometry) => {
                choices.pick(&[3, 1, 2, 4, 6])
            }
            Space::Uniform if !self.is_tgsi => choices.pick(&[1, 1, 3]),
            Space::Texture => 2,
            Space::Input | Space::Uniform | Space::Push => 1,
            Space::Shared | Space::Storage if matches!(role, Role::Decoy | Role::Tally(_)) => 2,
            _ => self.lanes,
        };
        let length = match space {
            Space::Private => choices.pick(&[2, 1, 3, 4, 5, 8, 11, 16, 24, 40, 70]),
            Space::Uniform => choices.pick(&[2, 1, 5, 40, 300]),
            Space::Output | Space::Input => 1 + choices.up_to(1),
            Space::Framebuffer => 1,
            _ => 1 + choices.up_to(3),
        };
        let is_packed = matches!(space, Space::Private | Space::Shared | Space::Storage | Space::Raw);
        let width = if is_packed { choices.pick(&[1, 1, 2, 3, 4]) } else { 4 };
        let others = self.memories.iter().filter(|other| other.space == space);
        let slot = match space {
            Space::Input | Space::Output => others.map(|other| other.length).sum(),
            _ => self.memories.len() as u32,
        };
        let mut memory = Memory { space, kind, rows, length, width, role, slot, contents: Vec::new() };
        if memory.wide_cell().is_some() {
            memory.width = 2;
        }
        let bytes = noise(choices.byte().into(), 6 * memory.words());
        let mut source = Choices(&bytes);
        let word = |_| match (space, role, kind) {
            (Space::Private | Space::Shared | Space::Output, ..) => 0,
            (_, Role::Tally(Atomic { cell: Cell::Double, .. }), _) => 0,
            (_, Role::Decoy, _) => source.word() << 16,
            (.., Kind::Float) => small_float(source.bits()),
            _ => source.word(),
        };
        memory.contents = (0..memory.words()).map(word).collect();
        self.memories.push(memory);
    }
}
