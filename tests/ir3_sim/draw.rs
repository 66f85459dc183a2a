//! Draws on an a630, with the stages before the rasteriser written by hand as Turnip sets them up. Only the context and
//! the flushes around the draw are the library's.

use anyhow::Result;
use kshade::api::{Stage, Work, topology};
use kshade::internals::sim::driver::Scene;
use kshade::internals::sim::ir3::Chip;
use kshade::internals::sim::machine::{Submission, Trace};
use kshade::internals::sim::memory::Permission;
use kshade::{Request, Source, Target, host};

use crate::bench::{POISON, assemble};

pub const NONE: u32 = 0xfc;
pub const ALL_NONE: u32 = NONE * 0x0101_0101;
pub const TRIANGLES: u32 = 4;
pub const CP_WAIT_FOR_IDLE: u32 = 0x26;
const CP_LOAD_STATE6_GEOM: u32 = 0x32;
const CP_DRAW_INDX_OFFSET: u32 = 0x38;
const AUTO_INDEX: u32 = 2 << 6;
/// In `PC_xS_OUT_CNTL`.
pub const PRIMITIVE_ID: u32 = 1 << 11;

/// Leaves r0.w in the local storage, which has a vec4 for each of a primitive's three vertices.
pub const STORING: &str = "and.b r1.x, r0.x, 63; shrm r1.y, 6, r0.x, 31; (rpt2)nop; mul.u24 r1.x, r1.x, 48;
    shl.b r1.y, r1.y, 4; (rpt2)nop; add.u r1.x, r1.x, r1.y; (rpt5)nop; stlw.u32 l[r1.x], r0.w, 1; chmask; chsh";

fn with_parity(field: u32, low: u32, parity: u32) -> u32 {
    field << low | (!field.count_ones() & 1) << parity
}

pub fn write(offset: u32, value: u32) -> Vec<u32> {
    vec![4 << 28 | with_parity(offset, 8, 27) | with_parity(1, 0, 7), value]
}

pub fn packet(opcode: u32, body: &[u32]) -> Vec<u32> {
    [&[7 << 28 | with_parity(opcode, 16, 23) | with_parity(body.len() as u32, 0, 15)], body].concat()
}

pub fn halves(address: u64) -> [u32; 2] {
    [address as u32, (address >> 32) as u32]
}

pub struct Draw {
    pub scene: Scene,
    /// Offset and value, in order.
    pub registers: Vec<(u32, u32)>,
    /// Between the registers and the draw, and after it.
    pub before: Vec<Vec<u32>>,
    pub after: Vec<Vec<u32>>,
    pub initiator: u32,
    pub count: u32,
    pub loads: Vec<Vec<u32>>,
}

impl Draw {
    /// The vertex shader gets its index in r0.w.
    pub fn new(initiator: u32, count: u32, vertex: &str) -> Self {
        let (registers, before, after, loads) = Default::default();
        let draw = Self { scene: Scene::new(Target::A630, POISON), registers, before, after, initiator, count, loads };
        draw.stage(Stage::Vertex, vertex, [0; 4]).with(0xa001, ALL_NONE & !0xff | 3)
    }

    pub fn with(self, offset: u32, value: u32) -> Self {
        let mut changed = self.without(offset);
        changed.registers.push((offset, value));
        changed
    }

    pub fn with_all(self, all: &[(u32, u32)]) -> Self {
        all.iter().fold(self, |draw, &(offset, value)| draw.with(offset, value))
    }

    pub fn with_address(self, offset: u32, address: u64) -> Self {
        let [low, high] = halves(address);
        self.with(offset, low).with(offset + 1, high)
    }

    pub fn without(mut self, offset: u32) -> Self {
        self.registers.retain(|register| register.0 != offset);
        self
    }

    /// Turns a stage on, with four vec4 of registers and these words in c0.
    pub fn stage(mut self, stage: Stage, program: &str, constants: [u32; 4]) -> Self {
        const ENABLED: u32 = 1 << 8;
        let (block, control, first) = match stage {
            Stage::Vertex => (0, 0xa800, 0xa81b),
            Stage::TessControl => (1, 0xa830, 0xa833),
            Stage::TessEvaluation => (2, 0xa840, 0xa85b),
            _ => (3, 0xa870, 0xa88c),
        };
        let mut code = assemble(Chip::A630, program);
        code.resize(code.len().next_multiple_of(128), 0);
        let units = code.len() as u32 / 128;
        let [low, high] = halves(self.scene.machine.memory.map("the code", code, Permission::Read));
        let (indirect, of_constants, one_unit) = (2 << 16, 1 << 14, 1 << 22 | (8 + block) << 18);
        self.loads.push(packet(CP_LOAD_STATE6_GEOM, &[one_unit | indirect, low, high]));
        self.loads.push(packet(CP_LOAD_STATE6_GEOM, &[&[one_unit | of_constants, 0, 0], &constants[..]].concat()));
        let run: Vec<_> = (first..).zip([0, low, high, 0, 0, 0, 0, 0, ENABLED, units]).collect();
        let merged = u32::from(stage == Stage::Vertex) << 20;
        self.with_all(&run).with(control, merged | 4 << 7).with(0xb800 + block, ENABLED | 2)
    }

    /// Makes a stage the last, with its position in four registers from `first` on. `extra` goes to
    /// `SP_xS_PRIMITIVE_CNTL`, and the stage may read its primitive's id.
    pub fn ending_in(self, stage: Stage, first: u32, extra: u32) -> Self {
        let (bank, control, out_control, clipping) = match stage {
            Stage::Vertex => (0, 0xa802, 0x9b01, 0x8001),
            Stage::Geometry => (1, 0xa873, 0x9b02, 0x8003),
            _ => (2, 0xa842, 0x9b04, 0x8002),
        };
        let (no_layer, no_distances) = (0xffff, 0xff_ff00);
        self.with_all(&[
            (control, 1 | extra),
            (control + 1, 0xf00 | first),
            (control + 17, 0),
            (0x9301 + bank, 0xff_0004),
            (out_control, 4 | PRIMITIVE_ID),
            (clipping, 0),
            (0x809b + bank, 0),
            (0x9101 + bank, no_distances),
            (0x9311 + bank, no_distances),
            (0x9104 + bank, no_layer),
            (0x9314 + bank, no_layer),
        ])
    }

    pub fn run(&mut self) -> Result<Trace> {
        let text = "VERT\nDCL OUT[0], POSITION\nIMM[0] FLT32 {0, 0, 0, 1}\nMOV OUT[0], IMM[0]\nEND";
        let source = Source { bytes: text.as_bytes(), ..Source::default() };
        let plain = host::compile(&Request { target: Target::A630, source, ..Request::default() })?;
        let work = Work { topology: topology::POINT_LIST, count: 1, instances: 1, ..Work::default() };
        let (mut commands, _) = self.scene.record(&[&plain], work)?;

        let header = packet(CP_DRAW_INDX_OFFSET, &[0; 3])[0];
        let at = commands.iter().position(|&word| word == header).expect("the stream draws");
        let registers = self.registers.iter().map(|&(offset, value)| write(offset, value));
        let draw = packet(CP_DRAW_INDX_OFFSET, &[self.initiator | AUTO_INDEX, 1, self.count]);
        let own =
            registers.chain(self.loads.clone()).chain(self.before.clone()).chain([draw]).chain(self.after.clone());
        commands.splice(at..at + 4, own.flatten());
        let submission = Submission { commands: &commands, splices: &[] };
        kshade::internals::sim::execute(Target::A630, submission, &mut self.scene.machine)
    }

    /// The position of each vertex that reaches the rasteriser.
    pub fn positions(&mut self) -> Vec<[u32; 4]> {
        self.run().unwrap().vertices.iter().map(|vertex| vertex.position.map(Option::unwrap)).collect()
    }
}
