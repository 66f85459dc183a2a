//! Transform feedback, begun and ended as Turnip does it.

use kshade::api::Stage;
use kshade::internals::sim::memory::Permission;

use crate::bench::*;
use crate::draw::*;
use crate::geometry::{COPYING, PC_PRIMITIVE_CNTL_5, STARTS_STRIP, chain, counts};

const CP_WAIT_MEM_WRITES: u32 = 0x12;
const CP_REG_RMW: u32 = 0x21;
const CP_REG_TO_MEM: u32 = 0x3e;
const CP_MEM_TO_REG: u32 = 0x42;
const CP_EVENT_WRITE: u32 = 0x46;
const CP_CONTEXT_REG_BUNCH: u32 = 0x5c;
const FLUSH_SO_0: u32 = 17;
const CP_SCRATCH_REG: u32 = 0x883;
const VPC_SO_CNTL: u32 = 0x9216;
const VPC_SO_PROG: u32 = 0x9217;
const VPC_SO_STREAM_CNTL: u32 = 0x9305;
const VPC_SO_DISABLE: u32 = 0x9306;
// Those of buffer 0.
const BASE: u32 = 0x921a;
const SIZE: u32 = 0x921c;
const STRIDE: u32 = 0x921d;
const OFFSET: u32 = 0x921e;
const FLUSH_BASE: u32 = 0x921f;
const RESET: u32 = 1 << 16;
const ENABLED: u32 = 1 << 11;
const UNTOUCHED: u32 = 99;

/// A draw, and for each buffer its address, its words and the address of its flush.
struct Capturing {
    draw: Draw,
    buffers: Vec<(u64, usize, u64)>,
}

/// Each buffer has its stream, its words and its stride, and takes location 0 in the last word of a vertex.
fn capturing(mut draw: Draw, all: &[(u32, usize, u32)]) -> Capturing {
    let (mut buffers, mut streams, mut program) = (Vec::new(), 0, vec![VPC_SO_CNTL, RESET]);
    draw.after.push(write(VPC_SO_DISABLE, 1));
    for (number, &(stream, words, stride)) in (0..).zip(all) {
        let base = draw.scene.map("a buffer", &vec![UNTOUCHED; words], Permission::ReadWrite).address;
        let flush = draw.scene.map("a flush", &[UNTOUCHED], Permission::ReadWrite).address;
        let own = 7 * number;
        draw = draw.with_address(BASE + own, base).with_address(FLUSH_BASE + own, flush);
        draw = draw.with_all(&[(SIZE + own, 4 * words as u32), (STRIDE + own, stride), (OFFSET + own, 0)]);
        draw.after.push(packet(CP_EVENT_WRITE, &[FLUSH_SO_0 + number]));
        program.extend([VPC_SO_CNTL, 64 * stream, VPC_SO_PROG, ENABLED | (stride - 1) << 2 | number]);
        streams |= (stream + 1) << (3 * number) | 1 << (15 + stream);
        buffers.push((base, words, flush));
    }
    draw.before.push(packet(CP_CONTEXT_REG_BUNCH, &program));
    Capturing { draw: draw.with(VPC_SO_STREAM_CNTL, streams).with(VPC_SO_DISABLE, 0), buffers }
}

/// Location 0 has the vertex's index.
fn vertices(primitive: u32, count: u32, all: &[(u32, usize, u32)]) -> Capturing {
    capturing(Draw::new(primitive, count, "end").ending_in(Stage::Vertex, 3, 0), all)
}

impl Capturing {
    fn changed(self, change: impl FnOnce(Draw) -> Draw) -> Self {
        Self { draw: change(self.draw), ..self }
    }

    /// Each buffer's words, and what its flush wrote.
    fn results(&mut self) -> Vec<(Vec<u32>, u32)> {
        self.draw.run().unwrap();
        let read = |address, words| self.draw.scene.machine.memory.read_words(address, words).unwrap();
        self.buffers.iter().map(|&(base, words, flush)| (read(base, words), read(flush, 1)[0])).collect()
    }
}

#[test]
fn whole_primitives_are_captured_while_they_fit() {
    const TRIANGLE_STRIP: u32 = 6;
    const LINES_WITH_ADJACENCY: u32 = 10;
    assert_eq!(vertices(TRIANGLE_STRIP, 5, &[(0, 8, 1)]).results(), [(vec![0, 1, 2, 1, 3, 2, 99, 99], 6)]);
    assert_eq!(vertices(LINES_WITH_ADJACENCY, 4, &[(0, 4, 2)]).results(), [(vec![99, 1, 99, 2], 4)]);
    let resumed = |offset| vertices(TRIANGLES, 3, &[(0, 4, 1)]).changed(|it| it.with(OFFSET, offset));
    assert_eq!(resumed(4).results(), [(vec![99, 0, 1, 2], 4)]);
    assert_eq!(resumed(16).results(), [(vec![99; 4], 4)]);
    assert!(resumed(20).draw.run().is_err_and(|error| format!("{error:#}").contains("past its size")));
    let disabled = vertices(TRIANGLES, 3, &[(0, 3, 1)]).changed(|it| it.with(VPC_SO_DISABLE, 1)).results();
    assert_eq!(disabled, [(vec![99; 3], 0)]);
}

#[test]
fn a_full_buffer_stops_the_others_of_its_stream() {
    let mut both = vertices(TRIANGLES, 6, &[(0, 6, 1), (0, 3, 1)]);
    both.draw.before.push([write(VPC_SO_CNTL, 0), write(VPC_SO_PROG, ENABLED | (ENABLED | 1) << 12)].concat());
    assert_eq!(both.results(), [(vec![0, 1, 2, 99, 99, 99], 3), (vec![POISON; 3], 3)]);
}

#[test]
fn each_stream_has_its_own_program_and_buffers() {
    let draw = chain(STORING, COPYING, [STARTS_STRIP, 0, 1], 2).with(PC_PRIMITIVE_CNTL_5, counts(3, 3));
    let results = capturing(draw, &[(1, 6, 1), (0, 9, 1)]).results();
    assert_eq!(results, [(vec![0, 1, 2, 3, 4, 5], 6), (vec![0, 1, 2, 0, 1, 2, 3, 4, 5], 9)]);
}

#[test]
fn a_counter_goes_through_registers_with_the_waits_that_it_needs() {
    const SHIFT_BY_2: u32 = 1 << 30;
    const WAITS: u32 = 1 << 31;
    const ADDS: u32 = 1 << 29;
    let counted = |waits: u32, more: &[u32]| {
        let Capturing { mut draw, buffers } = vertices(TRIANGLES, 3, &[(0, 8, 1)]);
        let counter = draw.scene.map("the counter", &[8], Permission::ReadWrite).address;
        let ([low, high], [flush_low, flush_high]) = (halves(counter), halves(buffers[0].2));
        let resume = packet(CP_MEM_TO_REG, &[OFFSET, low, high]);
        draw.before.extend([resume.clone(), packet(CP_REG_RMW, &[OFFSET | ADDS, u32::MAX, 4])]);
        draw.after.extend([
            packet(CP_MEM_TO_REG, &[CP_SCRATCH_REG | SHIFT_BY_2 | waits, flush_low, flush_high]),
            packet(CP_REG_TO_MEM, &[CP_SCRATCH_REG, low, high]),
            more.to_vec(),
            resume,
        ]);
        draw.run().map(|_| draw.scene.machine.memory.read_words(counter, 1).unwrap()[0])
    };
    let wait = packet(CP_WAIT_MEM_WRITES, &[]);
    assert_eq!(counted(WAITS, &wait).unwrap(), 24);
    assert_fails(counted(0, &wait), "nothing waits for FLUSH_SO");
    assert_fails(counted(WAITS, &[]), "nothing waits for CP_REG_TO_MEM");
    assert_fails(counted(WAITS | 1 << 20, &wait), "no model of the bits");
}

#[test]
fn wrong_state_of_feedback_is_named() {
    let plain = || vertices(TRIANGLES, 3, &[(0, 6, 2)]).draw;
    for offset in [BASE, SIZE, STRIDE, OFFSET, FLUSH_BASE] {
        assert_fails(plain().without(offset).run(), "nothing wrote");
    }
    for (offset, value, cause) in [
        (BASE, 16, "VPC_SO_BUFFER_BASE"),
        (FLUSH_BASE, 4, "VPC_SO_FLUSH_BASE"),
        (STRIDE, 1, "beyond the stride"),
        (VPC_SO_STREAM_CNTL, 1 << 15 | 2, "which is not its own"),
        (VPC_SO_STREAM_CNTL, 1 << 15 | 5, "there is none"),
    ] {
        assert_fails(plain().with(offset, value).run(), cause);
    }
    assert_fails(plain().with(SIZE, 28).with(OFFSET, 4).run(), "go beyond");
    assert_fails(plain().with(0xa803, 0xe00).run(), "no link fills it");
    assert_fails(Draw { before: Vec::new(), ..plain() }.run(), "has not reset the program");
    assert_fails(Draw { after: plain().after[..1].to_vec(), ..plain() }.run(), "is not flushed");
    assert_fails(Draw { after: plain().after[1..].to_vec(), ..plain() }.run(), "leaves transform feedback on");
}
