//! The model of issue and latency.

use crate::bench::{Bench, assemble, gpu_with};
use kshade::internals::sim::gfx10::registers::*;
use kshade::internals::sim::gfx10::{Chip, Program, WaveSize};
use kshade::internals::sim::machine::Cycles;

fn cycles(listing: &str, wave: WaveSize) -> u64 {
    both_measures(listing, wave).alone - 1
}

fn both_measures(listing: &str, wave: WaveSize) -> Cycles {
    let code = assemble(&format!("{listing}\nbf810000 | s_endpgm"), true, Chip::Gfx1010, wave);
    let mut gpu = gpu_with(COMPUTE, &code, wave);
    (COMPUTE_NUM_THREAD_X..).step_by(4).take(3).for_each(|at| gpu.registers.write(at, 1));
    gpu.registers.write(COMPUTE.resources + 4, 1 << 15);
    gpu.dispatch(&Program::decode(&code, Chip::Gfx1010, wave).unwrap(), [1; 3]).unwrap();
    gpu.meter.cycles
}

#[test]
fn an_instruction_waits_only_for_what_it_reads() {
    let first = "7e020280 | v_mov_b32_e32 v1, 0";
    let (apart, dependent) = ("7e040300 | v_mov_b32_e32 v2, v0", "7e040301 | v_mov_b32_e32 v2, v1");
    assert_eq!(cycles(&format!("{first}\n{apart}"), WaveSize::Wave32), 2);
    assert_eq!(cycles(&format!("{first}\n{apart}"), WaveSize::Wave64), 4);
    assert_eq!(cycles(&format!("{first}\n{dependent}"), WaveSize::Wave32), 6);
}

#[test]
fn a_load_costs_its_latency_at_the_wait() {
    let load = "d8d80000 01000000 | ds_read_b32 v1, v0";
    assert_eq!(cycles(load, WaveSize::Wave32), 1);
    assert_eq!(cycles(&format!("{load}\nbf8cc07f | s_waitcnt lgkmcnt(0)"), WaveSize::Wave32), 21);
}

#[test]
fn other_waves_fill_a_stall_but_not_a_unit() {
    let waits = "d8d80000 01000000 | ds_read_b32 v1, v0\nbf8cc07f | s_waitcnt lgkmcnt(0)\n".repeat(10);
    // Twenty waves share the 211 cycles.
    assert_eq!(both_measures(&waits, WaveSize::Wave32), Cycles { alone: 211, busy: 11 });
    let moves = "7e040300 | v_mov_b32_e32 v2, v0\n".repeat(10);
    assert_eq!(both_measures(&moves, WaveSize::Wave64), Cycles { alone: 21, busy: 20 });
}

#[test]
fn doubles_run_at_a_sixteenth_of_the_rate() {
    assert_eq!(cycles("d5640002 0001e4f2 | v_add_f64 v[2:3], 1.0, 1.0", WaveSize::Wave32), 16);
}

#[test]
fn the_counters_tell_the_cycles() {
    let bench = Bench { chip: Chip::Gfx1030, ..Bench::new(1) };
    let short = "
        b914981d | s_getreg_b32 s20, hwreg(HW_REG_SHADER_CYCLES, 0, 20)
        bf800000 | s_nop 0
        b916981d | s_getreg_b32 s22, hwreg(HW_REG_SHADER_CYCLES, 0, 20)
        d5260001 00002816 | v_sub_nc_u32_e64 v1, s22, s20";
    bench.expect(short, &[2]);
    let long = "
        f4900500 00000000 | s_memtime s[20:21]
        f4940600 00000000 | s_memrealtime s[24:25]
        f4900580 00000000 | s_memtime s[22:23]
        +bf8cc07f | s_waitcnt lgkmcnt(0)
        d5260001 00002816 | v_sub_nc_u32_e64 v1, s22, s20";
    bench.expect(long, &[2]);
    bench.needs_remedy(long, "lgkmcnt: s20 is read");
}
