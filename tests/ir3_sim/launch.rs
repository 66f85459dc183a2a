//! Results written by hand from `docs/ir3.md`.

use std::mem::MaybeUninit;

use kshade::api::*;
use kshade::internals::arena::Context;
use kshade::internals::sim::case::{Image, Outcome, Run};
use kshade::internals::sim::ir3::{self, Chip};

use crate::bench::*;

const NONE: u32 = 0xfc;
const ALL_NONE: u32 = NONE * 0x0101_0101;

#[derive(Clone, Default)]
struct Draft {
    summary: Summary,
    program: &'static str,
    literals: Vec<u32>,
    /// Offset and value, of whole registers.
    registers: Vec<(u32, u32)>,
    supplies: Vec<Supply>,
    bindings: Vec<(ResourceKind, u32)>,
    inputs: Vec<Varying>,
    outputs: Vec<Varying>,
}

impl Draft {
    fn new(target: Target, stage: Stage, wave_size: u32, code_register: u32) -> Draft {
        let words = if matches!(target, Target::A330 | Target::A420) { 1 } else { 2 };
        let code = Supply { kind: SupplyKind::CodeAddress, words, offset: code_register, ..Supply::default() };
        Draft {
            summary: Summary { target, stage, wave_size, ..Summary::default() },
            supplies: vec![code],
            ..Draft::default()
        }
    }

    fn constant(&mut self, kind: SupplyKind, offset: u32, words: u32) {
        self.supplies.push(Supply { kind, words, place: SupplyPlace::Constant, offset, ..Supply::default() });
    }

    /// The same with one register changed, or left out.
    fn with(&self, offset: u32, value: Option<u32>) -> Draft {
        let mut changed = self.clone();
        changed.registers.retain(|register| register.0 != offset);
        changed.registers.extend(value.map(|value| (offset, value)));
        changed
    }

    fn run(&self, run: &Run) -> anyhow::Result<Outcome> {
        let chip = Chip::from_target(self.summary.target)?;
        let mut upload = assemble(chip, self.program);
        let mut compiled = Compiled { summary: self.summary, ..Compiled::default() };
        compiled.summary.code_bytes = upload.len() as u32;
        upload.resize(upload.len().next_multiple_of(8 * chip.code_unit()), 0);
        compiled.summary.constants_offset = upload.len() as u32;
        compiled.summary.constants_bytes = 4 * self.literals.len() as u32;
        upload.extend(self.literals.iter().flat_map(|word| word.to_le_bytes()));
        compiled.summary.upload_bytes = upload.len() as u32;

        let mut arena = [MaybeUninit::uninit(); 256];
        let cx = &Context::new(&mut arena, DEFAULT_BUDGET, None);
        for &(offset, value) in &self.registers {
            let write = RegisterWrite { space: RegisterSpace::Adreno, offset, mask: u32::MAX, value };
            compiled.registers.push(cx, "", write).unwrap();
        }
        for &(kind, binding) in &self.bindings {
            let binding = Binding { kind, binding, count: 1, place: Place::Slot, ..Binding::default() };
            compiled.resources.push(cx, "", Resource { binding, read: true, bytes: 8, ..Resource::default() }).unwrap();
        }
        self.supplies.iter().for_each(|&supply| compiled.supplies.push(cx, "", supply).unwrap());
        self.inputs.iter().for_each(|&input| compiled.inputs.push(cx, "", input).unwrap());
        self.outputs.iter().for_each(|&output| compiled.outputs.push(cx, "", output).unwrap());
        ir3::run(&compiled, &upload, run, POISON)
    }
}

fn scalar(slot: u32, source_index: u8, place: u32) -> Varying {
    Varying { slot: slot as u8, components: 1, source_index, flat: false, place }
}

/// Puts attribute 3 plus a literal in generic 0, and the vertex id in the position's x.
fn vertex_draft(target: Target) -> Draft {
    let (wave_size, code, registers) = match target {
        Target::A330 => (
            8,
            0x22d5,
            vec![
                (0x22c4, 2 << 10),
                (0x22df, 1),
                (0x2204, 1),
                (0x2240, 1 << 22),
                (0x227e, NONE << 8),
                (0x2266, 1),
                (0x2241, 1 << 16 | NONE << 24),
                (0x22c6, 1 | NONE << 8 | 1 << 20),
                (0x22c7, 4 | 1 << 9),
                (0x22d0, 8),
            ],
        ),
        Target::A420 => (
            32,
            0x22e1,
            vec![
                (0x22c4, 2 << 10),
                (0x22e5, 1),
                (0x23c5, 1),
                (0x2200, 1 << 20),
                (0x2203, NONE << 8),
                (0x228a, 1),
                (0x2201, 1 << 16 | NONE << 24),
                (0x22c6, 1 | NONE << 8 | 1 << 20),
                (0x22c7, 4 | 1 << 9),
                (0x22d8, 8),
            ],
        ),
        Target::A530 => (
            32,
            0xe5ac,
            vec![
                (0xe590, 2 << 10),
                (0xe7c4, 1),
                (0xe7c3, 1),
                (0xe5ae, 0),
                (0xe400, 1),
                (0xe4ca, 1),
                (0xe401, ALL_NONE & !0xff | 1),
                (0xe402, ALL_NONE),
                (0xe403, ALL_NONE),
                (0xe404, NONE),
                (0xe592, 2),
                (0xe593, 0x0101_0104),
                (0xe5a3, 4 << 8),
            ],
        ),
        _ => (
            64,
            0xa81c,
            vec![
                (0xa800, 2 << 7 | 1 << 20),
                (0xa824, 1),
                (0xb800, 2),
                (0xab00, 5),
                (0xa81e, 0),
                (0xa000, 1 << 8),
                (0xa0d0, 1),
                (0xa001, ALL_NONE & !0xff | 1),
                (0xa002, ALL_NONE),
                (0xa003, ALL_NONE),
                (0xa004, NONE),
                (0xa005, ALL_NONE),
                (0xa009, 1),
                (0xa802, 2),
                (0xa803, 0x0101_0104),
                (0xa813, 4 << 8),
                (0x9301, 4 << 8),
            ],
        ),
    };
    let mut draft = Draft {
        program: "add.u r1.x, r0.x, c0.y; end",
        literals: vec![40],
        registers,
        inputs: vec![scalar(3, 3, 0)],
        outputs: vec![scalar(slot::GENERIC, 0, 0), scalar(slot::POSITION, u8::MAX, 4)],
        ..Draft::new(target, Stage::Vertex, wave_size, code)
    };
    draft.constant(SupplyKind::Literals, 1, 1);
    draft
}

fn vertex_run() -> Run {
    let builtins = [("VertexIndex".into(), vec![17]), ("BaseVertex".into(), vec![10])].into();
    Run { inputs: [(3, vec![2])].into(), builtins, ..Run::default() }
}

#[test]
fn a_vertex_shader_launches_on_each_generation() {
    for (target, id) in [(Target::A330, 7), (Target::A420, 7), (Target::A530, 7), (Target::A630, 17)] {
        let outcome = vertex_draft(target).run(&vertex_run()).unwrap();
        assert_eq!((outcome.outputs[&0][0], outcome.builtins["Position"][0]), (Some(42), Some(id)), "{target:?}");
    }
}

#[test]
fn wrong_launch_state_is_named() {
    let (draft, run) = (vertex_draft(Target::A630), vertex_run());
    assert_fails(draft.with(0xa009, None).run(&run), "does not write VFD_ADD_OFFSET.VERTEX");
    assert_fails(draft.with(0xa800, Some(1 << 7)).run(&run), "beyond the footprint");
    assert_fails(draft.with(0xa824, Some(2)).run(&run), "the code length is 2");
    assert_fails(draft.with(0xb800, Some(1)).run(&run), "needs 8 vec4 of constants");
    assert_fails(draft.with(0xa001, Some(1 | NONE << 8 | NONE << 24)).run(&run), "REGID4PRIMID names a register");
    assert_fails(vertex_draft(Target::A420).with(0x23c5, Some(0)).run(&run), "beyond the constant length");
    assert_fails(vertex_draft(Target::A420).with(0x2200, Some(0)).run(&run), "must fetch some attribute");
    assert_fails(draft.with(0xa802, Some(1)).run(&run), "no link writes component 0 of slot 58");
    assert_fails(draft.with(0x9301, Some(0)).run(&run), "POSITIONLOC is not the place");
    for (kind, offset, cause) in [
        (SupplyKind::ViewIndex, 1, "overlaps another"),
        (SupplyKind::BaseVertex, 16, "an indirect launch cannot write"),
        (SupplyKind::PushConstants, 16, "the driver holds only 0 bytes"),
    ] {
        let mut supplied = draft.clone();
        supplied.constant(kind, offset, 1);
        assert_fails(supplied.run(&run), cause);
    }
}

#[test]
fn a_uniform_range_fills_constants() {
    let mut draft = vertex_draft(Target::A630);
    draft.supplies.truncate(1);
    draft.bindings.push((ResourceKind::UniformBuffer, 2));
    draft.constant(SupplyKind::UniformRange, 0, 2);
    for key in ["0.2", "CONST[2]"] {
        let run = Run { buffers: [(key.into(), vec![0, 5])].into(), ..vertex_run() };
        assert_eq!(draft.run(&run).unwrap().outputs[&0], [Some(7)]);
    }
    draft.supplies[1].words = 16;
    assert_fails(draft.run(&vertex_run()), "the buffer need have only 8 bytes");
}

#[test]
fn a_fragment_shader_launches_with_a_prefetch() {
    let draft = Draft {
        program: "bary.f (ei)r63.x, 0, r0.x; (sy)end",
        registers: vec![
            (0xa980, 2 << 7 | 1 << 22 | 1 << 31),
            (0xb980, 2),
            (0xab05, 1),
            (0xbb10, 0),
            (0xa985, 0),
            (0xab04, 1 << 9 | 1 << 17),
            (0xb983, ALL_NONE),
            (0xb984, ALL_NONE & !0xff),
            (0xb985, ALL_NONE),
            (0x8005, 1),
            (0x8809, 1 | 1 << 10),
            (0x880a, 0),
            (0x9304, 2 | 1 << 16 | 0xff << 24),
            (0xab00, 5),
            (0xb986, ALL_NONE),
            (0xa98c, ALL_NONE << 8),
            (0x880b, 0),
            (0x8101, 0),
            (0x8109, 0),
            (0x8810, 0),
            (0x9200, 0),
            (0x9212, !3),
            (0xa98d, 1),
            (0xa98e, 4),
            (0xa99e, 1),
            (0xa99f, 4 << 16 | 1 << 22 | 4 << 27),
        ],
        bindings: vec![(ResourceKind::Texture, 1), (ResourceKind::Sampler, 1)],
        inputs: vec![Varying { components: 3, ..scalar(slot::GENERIC, 0, 0) }],
        outputs: vec![scalar(slot::COLOR_TARGET, 0, 0)],
        ..Draft::new(Target::A630, Stage::Fragment, 64, 0xa983)
    };
    let image = Image { size: [2, 2, 1], texels: (0..16).collect(), ..Image::default() };
    let inputs = [(0, [0.25f32, 0.75].map(f32::to_bits).to_vec())].into();
    let run = Run { inputs, textures: [("0.1".into(), image)].into(), ..Run::default() };
    assert_eq!(draft.run(&run).unwrap().outputs[&0], [Some(8)]);
    assert_fails(draft.with(0x8109, Some(1)).run(&run), "PER_SAMP_MODE contradicts the flags");
    assert_fails(draft.with(0x880b, Some(1)).run(&run), "DUAL_COLOR_IN_ENABLE contradicts the flags");
    assert_fails(draft.with(0x8005, Some(0)).run(&run), "GRAS_CNTL 8005[0] is 0");
    assert_fails(draft.with(0xab04, Some(1 << 9)).run(&run), "Sampler 0 lies beyond");
    assert_fails(draft.with(0x9212, Some(!1)).run(&run), "location 1 of slot 0 is not in use");
}

#[test]
fn a_dispatch_runs_every_group() {
    let mut draft = Draft {
        program: "mov.u32u32 r1.x, r48.x; (rpt5)nop; stib.b.untyped.1d.u32.1.imm r1.x, r1.x, 0; end",
        registers: vec![
            (0xa9b0, 2 << 7 | 1 << 31),
            (0xb998, NONE),
            (0xab00, 5),
            (0xa9bc, 1),
            (0xb987, 0),
            (0xa9b6, 0),
            (0xa9bb, 1 << 22),
            (0xb990, 0),
            (0xb997, 0xc0 | ALL_NONE << 8),
            (0xa9b1, 1),
        ],
        bindings: vec![(ResourceKind::StorageBuffer, 0)],
        ..Draft::new(Target::A618, Stage::Compute, 64, 0xa9b4)
    };
    draft.summary.workgroup_size = [1; 3];
    let run = Run { buffers: [("0.0".into(), vec![9; 4])].into(), groups: Some([3, 1, 1]), ..Run::default() };
    assert_eq!(draft.run(&run).unwrap().buffers, [("0.0".into(), vec![0, 1, 2, 9])].into());
    assert_fails(draft.with(0xb987, Some(33)).run(&run), "CONSTANTRAMMODE allows only 128 vec4");
    assert_fails(draft.with(0xa9bc, Some(65)).run(&run), "does not write SP_xS_INSTRLEN, ab05");
    draft.supplies.push(Supply {
        kind: SupplyKind::GroupCount,
        index: 2,
        words: 1,
        place: SupplyPlace::Constant,
        offset: 1,
        first: 0,
    });
    assert_fails(draft.run(&run), "an indirect launch cannot write the GroupCount");
}
