//! What a stream has bound to a stage: descriptors in loaded state, tables or sets, and the memory that they name. The
//! texture unit's cache is not coherent, so a texture is read once for each stage of a launch.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use hashbrown::HashMap;

use super::descriptors::{self, Texture};
use super::{COMPUTE_STORAGE_BLOCK, DRAW_STORAGE_BLOCK, Loaded, Preloaded, SHADER_BLOCK, TEXTURE_BLOCK, address_of};
use crate::api::Stage;
use crate::sim::case::{Compare, Dim, Image, Wrap};
use crate::sim::ir3::bindings::{Bindings, Levels, Slot, Storage, Table, Texel};
use crate::sim::ir3::state::State;
use crate::sim::ir3::state::fields::{self, bit, bits, block_of, of_stage};
use crate::sim::machine::{Cycles, Machine};
use crate::sim::memory::Memory;
use crate::sim::texel::Format;

const SETS: u32 = 5;

pub struct Bound<'a> {
    state: &'a State<'a>,
    loaded: &'a Loaded,
    preloaded: &'a Preloaded,
    memory: &'a mut Memory,
    /// Where the stages of a draw keep theirs.
    pub private_memory: &'a [Range<u64>],
    poison: u32,
    textures: HashMap<Slot, Option<Image>>,
    samplers: HashMap<Slot, (Wrap, Compare, Levels)>,
    storage: HashMap<(Slot, bool), (Storage, Format)>,
    uniforms: HashMap<Slot, (u64, usize)>,
    pub cycles: Cycles,
}

impl<'a> Bound<'a> {
    pub fn new(state: &'a State<'a>, loaded: &'a Loaded, preloaded: &'a Preloaded, machine: &'a mut Machine) -> Self {
        let (memory, poison) = (&mut machine.memory, machine.poison);
        let (textures, samplers, storage, uniforms) = Default::default();
        Self {
            state,
            loaded,
            preloaded,
            memory,
            private_memory: &[],
            poison,
            textures,
            samplers,
            storage,
            uniforms,
            cycles: Cycles::default(),
        }
    }

    fn loaded(&self, block: u32, kind: u32, index: u32, words: usize) -> Result<Vec<u32>> {
        let held = self.loaded.get(&(block, kind)).and_then(|all| all.get(index as usize * words..)?.get(..words));
        held.and_then(|held| held.iter().copied().collect()).context("no descriptor was loaded there")
    }

    /// The words of a descriptor. `kind` is the table that it would have among the slots.
    fn words(&self, kind: Table, (table, index): Slot) -> Result<Vec<u32>> {
        let (State { chip, stage, registers, .. }, generation) = (self.state, self.state.chip.generation());
        let textures = TEXTURE_BLOCK + block_of(*stage);
        let words = match (generation, table) {
            (6, Table::Set(set)) => self.in_set(kind, set, index),
            (6, Table::Uniform) => self.loaded(SHADER_BLOCK + block_of(*stage), 2, index, 2),
            (6, _) => self.in_table(table, index),
            (_, Table::Texture) => {
                let count = if generation == 4 {
                    bits("TPL1_TP_FS_TEX_COUNT.CS", 0x23a0, 8, 15)
                } else {
                    bits("TPL1_CS_TEX_COUNT", 0xe751, 0, 31)
                };
                ensure!(index < registers.get(count)?, "texture {index} lies beyond {}", count.name);
                ensure!(
                    generation == 5 || self.loaded(textures, 0, 0, 2).is_ok(),
                    "an a4xx needs a sampler for any texture"
                );
                self.loaded(textures, 1, index, 4 * generation as usize - 8)
            }
            (_, Table::Sampler) => self.loaded(textures, 0, index, 2 * generation as usize - 6),
            (_, Table::Storage) => {
                ensure!(self.state.get_optional(self.state.program.storage_enable)? == 1, "SSBO_ENABLE is not set");
                let (kind, words) = if generation == 4 { (0, 4) } else { (1, 2) };
                let parts = [(kind, words), (kind + 1, 2)]
                    .map(|(kind, words)| self.loaded(COMPUTE_STORAGE_BLOCK, kind, index, words));
                parts.into_iter().collect::<Result<Vec<_>>>().map(|parts| parts.concat())
            }
            _ => bail!("an {chip:?} has no {table:?} table"),
        };
        words.with_context(|| format!("{table:?} {index}"))
    }

    fn in_table(&self, table: Table, index: u32) -> Result<Vec<u32>> {
        let State { chip, stage, registers, program } = self.state;
        let (is_compute, block) = (*stage == Stage::Compute, block_of(*stage));
        let (which, name, offsets, words, prefetch) = match table {
            Table::Texture => (0, "SP_xS_TEX_CONST", [0xa8a8, 0xa9e4, 0xa9e6], 16, (TEXTURE_BLOCK + block, 1)),
            Table::Sampler => (1, "SP_xS_TEX_SAMP", [0xa8a0, 0xa9e0, 0xa9e2], 4, (TEXTURE_BLOCK + block, 0)),
            _ => (
                2,
                "SP_xS_IBO",
                [0xab1a, 0xab1a, 0xa9f2],
                16,
                if is_compute { (SHADER_BLOCK + block, 3) } else { (DRAW_STORAGE_BLOCK, 0) },
            ),
        };
        let own = match table {
            Table::Texture => Some(bits("SP_xS_TEX_COUNT", fields::in_program(*stage, [0xa822, 0xa9a7, 0xa9ba]), 0, 7)),
            Table::Storage => Some(bits("SP_xS_IBO_COUNT", of_stage(*stage, [0xab20, 0xab20, 0xaa00]), 0, 6)),
            _ => None,
        };
        for count in own.into_iter().chain(program.descriptor_counts.map(|counts| counts[which])) {
            ensure!(index < registers.get(count)?, "it lies beyond {}", count.name);
        }
        // The stages before the rasteriser have their own textures and samplers, one address after the other.
        let is_own = table != Table::Storage && block < block_of(Stage::Fragment);
        let address = registers.address(*chip, name, of_stage(*stage, offsets) + if is_own { 2 * block } else { 0 })?;
        ensure!(self.preloaded.get(&prefetch) == Some(&address), "CP_LOAD_STATE was not given the table at {name}");
        ensure!(address.is_multiple_of(4 * words), "{name} is not aligned");
        self.memory.read_words(address + 4 * words * u64::from(index), words as usize)
    }

    fn in_set(&self, kind: Table, set: u32, index: u32) -> Result<Vec<u32>> {
        let State { chip, stage, registers, .. } = self.state;
        let position = [Table::Texture, Table::Sampler, Table::Storage].iter().take_while(|&&it| it != kind).count();
        let enable = bit("SP_xS_CONFIG.BINDLESS", fields::config(*stage), position as u32);
        ensure!(
            set < SETS && registers.get(enable)? == 1,
            "the stage does not take its {kind:?} descriptors from sets"
        );
        let [own, front] =
            [("SP_BINDLESS_BASE", [0xab10, 0xab10, 0xa9e8]), ("HLSQ_BINDLESS_BASE", [0xbb20, 0xbb20, 0xb9c0])]
                .map(|(name, offsets)| registers.address(*chip, name, of_stage(*stage, offsets) + 2 * set));
        let base = own?;
        ensure!(base == front? && base % 64 == 3, "the set's two addresses differ, or do not say 64-byte descriptors");
        self.memory.read_words(base - 3 + 64 * u64::from(index), 16)
    }

    /// No register says where in the workspace the tessellation stages keep a patch's outputs.
    fn reaches_patches(&self, address: u64) -> bool {
        matches!(self.state.stage, Stage::TessControl | Stage::TessEvaluation)
            && self.memory.require_lent("", address, 4).is_ok()
            && !self.private_memory.iter().any(|range| range.contains(&address))
    }

    fn image_format(&mut self, slot: Slot) -> Result<Format> {
        self.storage(slot, true).map(|_| self.storage[&(slot, true)].1)
    }
}

impl Bindings for Bound<'_> {
    fn load(&self, address: u64) -> Result<u32> {
        match self.memory.read(address, 4) {
            Err(_) if self.reaches_patches(address) => Ok(self.poison),
            bytes => Ok(u32::from_le_bytes(bytes?.try_into()?)),
        }
    }

    fn store(&mut self, address: u64, word: u32) -> Result<()> {
        if self.memory.require_lent("", address, 4).is_ok() {
            let may_store = self.state.stage == Stage::TessControl && self.reaches_patches(address);
            ensure!(may_store, "a stray store to the workspace, at {address:#x}");
            self.memory.touch(address, self.poison)?;
        }
        self.memory.store(address, &word.to_le_bytes())
    }

    fn uniform(&mut self, slot: Slot, index: usize) -> Result<u32> {
        if !self.uniforms.contains_key(&slot) {
            let words = self.words(Table::Uniform, slot)?;
            self.uniforms.insert(slot, (address_of(words[0], words[1] & 0x1ffff), 4 * (words[1] >> 17) as usize));
        }
        let (address, length) = self.uniforms[&slot];
        if index >= length {
            return Ok(0);
        }
        // A descriptor counts whole vec4, and the buffer may end within the last.
        let word = |index: usize| self.load(address + 4 * index as u64);
        word(index).or_else(|_| word(index & !3).map(|_| self.poison))
    }

    fn texture(&mut self, slot: Slot, sampler: Option<Slot>, is_array: bool) -> Result<Option<(&Image, Levels)>> {
        if !self.textures.contains_key(&slot) {
            let texture = Texture::decode(self.state.chip.generation(), &self.words(Table::Texture, slot)?)?;
            let image = texture.map(|it| it.surface.load(self.memory, |place| it.address_of(place))).transpose()?;
            self.textures.insert(slot, image);
        }
        if let Some(sampler) = sampler.filter(|sampler| !self.samplers.contains_key(sampler)) {
            self.samplers.insert(sampler, descriptors::sampler(&self.words(Table::Sampler, sampler)?)?);
        }
        let Some(Some(image)) = self.textures.get_mut(&slot) else { return Ok(None) };
        let (wrap, compare, levels) = sampler.map_or((image.wrap, image.compare, Levels::ALL), |it| self.samplers[&it]);
        let dim = match (image.dim, is_array || image.layers() > 1) {
            (Dim::Cube | Dim::CubeArray, true) => Dim::CubeArray,
            (Dim::Cube | Dim::CubeArray, false) => Dim::Cube,
            (dim @ (Dim::D3 | Dim::Buffer), _) => dim,
            // The texture unit takes a 1D image as 2D.
            (_, true) => Dim::D2Array,
            (_, false) => Dim::D2,
        };
        (image.dim, image.wrap, image.compare) = (dim, wrap, compare);
        Ok(Some((image, levels)))
    }

    fn storage(&mut self, slot: Slot, is_typed: bool) -> Result<Storage> {
        if let Some(&(storage, _)) = self.storage.get(&(slot, is_typed)) {
            return Ok(storage);
        }
        let decoded = descriptors::storage(self.state.chip.generation(), &self.words(Table::Storage, slot)?, is_typed)?;
        self.storage.insert((slot, is_typed), decoded);
        Ok(decoded.0)
    }

    fn load_texel(&mut self, slot: Slot, texel: Texel) -> Result<[u32; 4]> {
        let format = self.image_format(slot)?;
        Ok(format.unpack(self.memory.read(texel.address, format.bytes())?))
    }

    fn store_texel(&mut self, slot: Slot, texel: Texel, words: [u32; 4]) -> Result<()> {
        let format = self.image_format(slot)?;
        self.memory.store(texel.address, &format.pack(&words))
    }

    fn digest(&self, mut hasher: &mut dyn Hasher) {
        self.memory.hash(&mut hasher);
    }

    fn note_cycles(&mut self, cycles: Cycles) {
        self.cycles += cycles;
    }
}
