//! Runs a listing as a compute shader.
//!
//! A line of a listing is an instruction's words, `|`, and its text, which the disassembler must reproduce. A line that
//! starts with `+` is a remedy: [`Bench::needs_remedy`] runs the listing with and without it.

use anyhow::Result;
use kshade::Target;
use kshade::api::ResourceKind;
use kshade::internals::sim::case::{Image, Run};
use kshade::internals::sim::driver::Scene;
use kshade::internals::sim::gfx10::descriptor::BufferDescriptor;
use kshade::internals::sim::gfx10::registers::*;
use kshade::internals::sim::gfx10::{Chip, Gpu, POISON, Permission, Program, WaveSize, disassemble};

const SCRATCH_WAVES: u32 = 32;
/// In the first word of a sampler. A gather needs it clear.
const TRUNC_COORD: u32 = 1 << 27;

/// Stores v1 as word v0 of the buffer.
const REPORT: &str = "
    34000082 | v_lshlrev_b32_e32 v0, 2, v0
    e0701000 80000100 | buffer_store_dword v1, v0, s[0:3], 0 offen
    bf810000 | s_endpgm";

pub fn assemble(listing: &str, with_remedy: bool, chip: Chip, wave: WaveSize) -> Vec<u8> {
    let lines =
        listing.lines().map(str::trim).filter(|line| !line.is_empty() && (with_remedy || !line.starts_with('+')));
    let encode = |line: &str| {
        let (words, text) = line.trim_start_matches('+').split_once('|').unwrap();
        let bytes: Vec<_> =
            words.split_whitespace().flat_map(|word| u32::from_str_radix(word, 16).unwrap().to_le_bytes()).collect();
        assert_eq!(disassemble(&bytes, chip, wave).trim(), text.trim());
        bytes
    };
    lines.flat_map(encode).collect()
}

/// A GPU with `code` loaded for `stage`, which has 16 VGPRs and ordered loads.
pub fn gpu_with(stage: StageRegisters, code: &[u8], wave: WaveSize) -> Gpu {
    const FLUSH_SINGLES_AND_CLAMP: u32 = 0xc0 << 12 | 1 << 21;
    let (mut gpu, wave32) = (Gpu::new(0x7f, POISON), wave == WaveSize::Wave32);
    gpu.meter.steps_left = 10_000;
    gpu.load_code(stage, [code, &[0; 192]].concat());
    gpu.registers.write(stage.resources, FLUSH_SINGLES_AND_CLAMP | 1 << 30 | if wave32 { 1 } else { 3 });
    gpu.registers.write(stage.resources + 4, 0);
    gpu.registers.write(stage.wave32.0, u32::from(wave32) << stage.wave32.1);
    gpu
}

#[track_caller]
pub fn assert_fails<T>(result: Result<T>, cause: &str) {
    let message = format!("{:#}", result.err().unwrap_or_else(|| panic!("ran without `{cause}`")));
    assert!(message.contains(cause), "`{message}` lacks `{cause}`");
}

/// One group, with a buffer in s[0:3], a sampler in s[4:7] and an image in s[8:15].
/// With scratch, s[4:5] is the ring instead, and s16 the wave's offset.
#[derive(Clone)]
pub struct Bench {
    pub chip: Chip,
    pub wave: WaveSize,
    pub threads: u32,
    /// In 512 bytes.
    pub lds: u32,
    /// In KiB for a wave.
    pub scratch: u32,
    /// In eights.
    pub shared_vgprs: u32,
    pub buffer: Vec<u32>,
    pub image: Image,
}

impl Bench {
    pub fn new(threads: u32) -> Self {
        let (chip, wave, buffer) = (Chip::Gfx1010, WaveSize::Wave64, (100..100 + threads).collect());
        Bench { chip, wave, threads, lds: 1, scratch: 0, shared_vgprs: 0, buffer, image: Image::default() }
    }

    /// What each thread left in v1.
    pub fn run(&self, listing: &str) -> Result<Vec<u32>> {
        self.launch(listing, true)
    }

    #[track_caller]
    pub fn expect(&self, listing: &str, values: &[u32]) {
        assert_eq!(self.run(listing).unwrap()[..values.len()], *values, "{listing}");
    }

    #[track_caller]
    pub fn expect_floats(&self, listing: &str, values: &[f32]) {
        self.expect(listing, &values.iter().map(|value| value.to_bits()).collect::<Vec<_>>());
    }

    #[track_caller]
    pub fn needs_remedy(&self, listing: &str, cause: &str) {
        self.run(listing).unwrap();
        assert_fails(self.launch(listing, false), cause);
    }

    pub fn launch(&self, listing: &str, with_remedy: bool) -> Result<Vec<u32>> {
        let code = assemble(&format!("{listing}{REPORT}"), with_remedy, self.chip, self.wave);
        let mut gpu = gpu_with(COMPUTE, &code, self.wave);
        let buffer = gpu.memory.map_words("the buffer", &self.buffer, Permission::ReadWrite);
        let (mut image, mut middle) = (vec![0; 8], vec![0; 4]);
        if self.image != Image::default() {
            let (mut scene, kind) = (Scene::new(Target::Gfx1010, POISON), ResourceKind::Texture);
            std::mem::swap(&mut scene.machine.memory, &mut gpu.memory);
            image = scene
                .place_image("the image", &self.image, kind, 0, Permission::ReadWrite)?
                .descriptor
                .used_words()
                .into();
            let run = Run { textures: [(String::new(), self.image.clone())].into(), ..Run::default() };
            middle = scene.sampler_of(&run, "")?.used_words().into();
            if listing.contains("gather") {
                middle[0] &= !TRUNC_COORD;
            }
            gpu.memory = scene.machine.memory;
        }
        if self.scratch > 0 {
            let ring = gpu.memory.lend(u64::from(SCRATCH_WAVES * self.scratch) << 10);
            middle = vec![ring as u32, (ring >> 32) as u32, 0, 0];
        }
        let user_data = [&BufferDescriptor::raw(buffer, 4 * self.buffer.len() as u32).words()[..], &middle, &image];
        let registers = &mut gpu.registers;
        (COMPUTE_USER_DATA_0..).step_by(4).zip(user_data.concat()).for_each(|(at, word)| registers.write(at, word));
        (COMPUTE_NUM_THREAD_X..).step_by(4).zip([self.threads, 1, 1]).for_each(|(at, word)| registers.write(at, word));
        registers.write(COMPUTE.resources + 4, self.lds << 15 | 16 << 1 | u32::from(self.scratch > 0));
        registers.write(COMPUTE_PGM_RSRC3, self.shared_vgprs);
        registers.write(COMPUTE_TMPRING_SIZE, self.scratch << 12 | SCRATCH_WAVES);
        gpu.dispatch(&Program::decode(&code, self.chip, self.wave)?, [1; 3])?;
        gpu.memory.read_words(buffer, self.buffer.len())
    }
}
