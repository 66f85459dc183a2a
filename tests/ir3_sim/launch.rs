//! Results written by hand, for the chips whose draws take no stream.

use std::mem::MaybeUninit;

use kshade::api::*;
use kshade::internals::arena::Context;
use kshade::internals::sim::case::{Outcome, Run};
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
        ir3::run_without_stream(&compiled, &upload, run, POISON)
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
        _ => (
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
    for target in [Target::A330, Target::A420, Target::A530] {
        let outcome = vertex_draft(target).run(&vertex_run()).unwrap();
        assert_eq!((outcome.outputs[&0][0], outcome.builtins["Position"][0]), (Some(42), Some(7)), "{target:?}");
    }
}

#[test]
fn wrong_launch_state_is_named() {
    let (draft, run) = (vertex_draft(Target::A530), vertex_run());
    assert_fails(draft.with(0xe400, None).run(&run), "nothing wrote VFD_CONTROL_0.VTXCNT");
    assert_fails(draft.with(0xe590, Some(1 << 10)).run(&run), "beyond the footprint");
    assert_fails(draft.with(0xe7c4, Some(2)).run(&run), "the code length is 2");
    assert_fails(draft.with(0xe401, Some(1 | NONE << 8)).run(&run), "REGID4PRIMID names a register");
    assert_fails(vertex_draft(Target::A420).with(0x23c5, Some(0)).run(&run), "beyond the constant length");
    assert_fails(vertex_draft(Target::A420).with(0x2200, Some(0)).run(&run), "must fetch some attribute");
    assert_fails(draft.with(0xe592, Some(1)).run(&run), "no link writes component 0 of slot 58");
    for (kind, offset, cause) in [
        (SupplyKind::ViewIndex, 1, "overlaps another"),
        (SupplyKind::PushConstants, 8, "the driver holds only 0 bytes"),
    ] {
        let mut supplied = draft.clone();
        supplied.constant(kind, offset, 1);
        assert_fails(supplied.run(&run), cause);
    }
}

#[test]
fn a_uniform_range_fills_constants() {
    let mut draft = vertex_draft(Target::A530);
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
