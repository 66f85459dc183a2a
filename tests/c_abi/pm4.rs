//! A result's tables are enough for a driver that writes its own packets, as `fill_pm4.c` does. This plays its command
//! processor.

use std::process::Command;

use kshade::internals::sim::gfx10::registers::COMPUTE_DISPATCH_INITIATOR;
use kshade::internals::sim::gfx10::{Chip, Gpu, POISON, Permission, Program, WaveSize};

use crate::programs::{build, output};

const DISPATCH_DIRECT: u32 = 0x15;
const EVENT_WRITE: u32 = 0x46;
const ACQUIRE_MEM: u32 = 0x58;
const SET_SH_REG: u32 = 0x76;
const CS_PARTIAL_FLUSH: u32 = 0x407;
/// In `GCR_CNTL`: the instruction, scalar, vector, L1 and L2 caches.
const INVALIDATE_ALL: u32 = 1 | 1 << 7 | 1 << 8 | 1 << 9 | 1 << 14;
const GL2_WB: u32 = 1 << 15;
const COMPUTE_START_X: u32 = 0xb810;

/// How far the job has got. Each step needs the one before.
#[derive(Debug, PartialEq)]
enum Progress {
    Uploaded,
    CachesClean,
    Running,
    Idle,
    InMemory,
}

fn execute(gpu: &mut Gpu, code: &[u8], mut stream: &[u32]) -> Progress {
    let mut progress = Progress::Uploaded;
    while let Some((header, rest)) = stream.split_first() {
        assert_eq!(header >> 30, 3, "{header:#x} is no type 3 packet");
        let body;
        (body, stream) = rest.split_at((header >> 16 & 0x3fff) as usize + 1);
        match (header >> 8 & 0xff, body, &progress) {
            (SET_SH_REG, [first, values @ ..], _) => {
                assert!(!values.is_empty() && first + values.len() as u32 <= 0x400);
                (*first..).zip(values).for_each(|(index, &value)| gpu.registers.write(0xb000 + 4 * index, value));
            }
            (ACQUIRE_MEM, &[0, u32::MAX, 0xff_ffff, 0, 0, _, caches], _) => match progress {
                Progress::Uploaded if caches & INVALIDATE_ALL == INVALIDATE_ALL => progress = Progress::CachesClean,
                Progress::Idle if caches & GL2_WB != 0 => progress = Progress::InMemory,
                _ => {}
            },
            (DISPATCH_DIRECT, &[x, y, z, initiator], Progress::CachesClean) => {
                assert_eq!((header & 2, initiator & 1), (2, 1), "the packet and its initiator must be for compute");
                assert_eq!([0, 4, 8].map(|axis| gpu.registers.get(COMPUTE_START_X + axis)), [Some(0); 3]);
                gpu.registers.write(COMPUTE_DISPATCH_INITIATOR, initiator);
                gpu.dispatch(&Program::decode(code, Chip::Gfx1010, WaveSize::Wave64).unwrap(), [x, y, z]).unwrap();
                progress = Progress::Running;
            }
            (EVENT_WRITE, [CS_PARTIAL_FLUSH], Progress::Running) => progress = Progress::Idle,
            _ => panic!("packet {header:#x} with {body:x?} is unknown, or out of place after {progress:?}"),
        }
    }
    progress
}

#[test]
fn the_stream_fills_its_buffer() {
    let mut gpu = Gpu::new(0x1234, POISON);
    let code_address = gpu.memory.map("the code", vec![0; 1024], Permission::Read);
    let buffer = gpu.memory.map_words("the buffer", &[7; 200], Permission::ReadWrite);
    let arguments = [code_address, buffer + 8, 150, 0xdead_beef].map(|number| number.to_string());
    let printed = output(Command::new(build(&["../../tests/c_abi/fill_pm4", "shaders"])).args(arguments));
    let words = |label: &str| -> Vec<u32> {
        let lines = printed.lines().filter_map(|line| line.strip_prefix(label));
        lines.map(|word| u32::from_str_radix(word.trim(), 16).unwrap()).collect()
    };
    let [code, padding] =
        ["code", "padding"].map(|label| words(label).into_iter().flat_map(u32::to_le_bytes).collect::<Vec<_>>());
    gpu.memory.upload(code_address, &[&code[..], &padding].concat()).unwrap();

    assert_eq!(execute(&mut gpu, &code, &words("pm4")), Progress::InMemory);
    assert_eq!(gpu.memory.read_words(buffer, 200).unwrap(), [&[7; 2][..], &[0xdead_beef; 150], &[7; 48]].concat());
}
