//! Tests the whole-wave file from machine form to listing.

use super::super::isa::*;
use super::super::{Chip, Entry, Frame, Job, Survey, allocate};
use crate::api::{Compiled, Request, Target};
use crate::arena::{self, Boxed, Context};
use crate::back::machine::{Class, Function, Inst, Kind, Operand, Traits};
use crate::ir::Capabilities;
use crate::passes::Shader;
use crate::sim::gfx10::{self as sim, WaveSize, disassemble};

const CEILING: u32 = 24;
/// Moved into each ordinary value, and into each whole-wave one.
const ORDINARY: u32 = 1;
const WHOLE: u32 = 2;

fn define(function: &mut Function, file: u8, bits: u32) -> Operand {
    let value = function.temp(Class::new(file, 1, 1));
    function.push(Inst::new(Kind::Target, V_MOV as u16, Traits::empty()), &[value], &[Operand::constant(bits)]);
    value
}

fn read(function: &mut Function, value: Operand) {
    let result = function.temp(SGPR);
    function.push(Inst::new(Kind::Target, V_READFIRSTLANE as u16, Traits::empty()), &[result], &[value]);
}

/// The first arm of a divergent branch has `count` whole-wave values, and the second reads an ordinary one.
fn listing(count: usize) -> Vec<String> {
    let mut memory = Box::new_uninit_slice(1 << 20);
    let cx = &Context::new(&mut memory, u64::MAX, None);
    let request = Request { target: Target::Gfx1030, ..Request::default() };
    let mut job = Job {
        chip: Chip::new(cx, &request).unwrap(),
        survey: Boxed::new(cx, || Survey::new(cx)).unwrap(),
        entry: Entry::new(cx),
        function: Function::new(cx, 0),
        frame: Frame::default(),
        words: arena::Vec::new(cx),
        placement: arena::Runs::new(cx),
        copy_vgprs: 0,
    };
    let function = &mut job.function;
    let outer = define(function, VECTOR_FILE, ORDINARY);
    function.push(Inst::new(Kind::If, 0, Traits::DIVERGENT), &[], &[EXEC]);
    let values: Vec<_> = (0..count).map(|_| define(function, WHOLE_WAVE_FILE, WHOLE)).collect();
    values.into_iter().for_each(|value| read(function, value));
    function.push(Inst::new(Kind::Else, 0, Traits::DIVERGENT), &[], &[]);
    read(function, outer);
    function.push(Inst::new(Kind::EndIf, 0, Traits::DIVERGENT), &[], &[]);

    allocate::allocate(&Shader::new(cx, Capabilities::default()), &mut job, CEILING, &mut ()).unwrap();
    assert!(job.frame.vgprs <= CEILING);
    super::encode(&mut job, &request, &mut Box::<Compiled>::default()).unwrap();
    let bytes: Vec<_> = job.words.iter().flat_map(|word| word.to_le_bytes()).collect();
    let text = disassemble(&bytes, sim::Chip::Gfx1030, WaveSize::Wave64);
    text.lines().map(str::trim).filter(|line| !line.starts_with("s_waitcnt")).map(String::from).collect()
}

#[test]
fn no_register_is_shared_with_the_other_side_of_a_branch() {
    let listing = listing(1);
    let moves: Vec<_> = listing.iter().filter(|line| line.starts_with("v_mov")).collect();
    assert_eq!(moves, ["v_mov_b32_e32 v0, 1", "v_mov_b32_e32 v1, 2"]);
}

#[test]
fn spills_and_reloads_move_all_lanes() {
    let listing = listing(30);
    let accesses: Vec<_> = listing.windows(4).filter(|lines| lines[2].starts_with("scratch_")).collect();
    assert_eq!(accesses.len(), 2 * (30 - 6), "{listing:#?}");
    for lines in accesses {
        let around = [&lines[0], &lines[1], &lines[3]];
        assert_eq!(around, ["s_mov_b64 s[104:105], exec", "s_mov_b64 exec, -1", "s_mov_b64 exec, s[104:105]"]);
    }
}
