//! The GPU's address space: separate regions with unmapped gaps between them.

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::{Result, bail, ensure};

/// Regions start on a multiple of this, and at least this much is unmapped after each.
const GAP: u64 = 0x1_0000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Permission {
    Read,
    ReadWrite,
}

#[derive(Hash)]
struct Region {
    name: String,
    base: u64,
    bytes: Vec<u8>,
    permission: Permission,
    /// The words that shaders have stored to, which the scalar cache may not have seen. Empty until the first store.
    stored: Vec<bool>,
}

/// Addresses have 48 bits; those above are ignored.
#[derive(Hash)]
pub struct Memory {
    regions: Vec<Region>,
    /// Memory that is the GPU's own. It can be gigabytes, so only the parts that are committed have bytes.
    lent: Vec<Range<u64>>,
    /// The texels of sparse images that have no memory.
    evicted: BTreeSet<u64>,
    next: u64,
}

fn physical(address: u64) -> u64 {
    address & ((1 << 48) - 1)
}

impl Memory {
    /// An empty space that hands out addresses whose upper half is `high`.
    pub fn new(high: u32) -> Self {
        Memory {
            regions: Vec::new(),
            lent: Vec::new(),
            evicted: BTreeSet::new(),
            next: u64::from(high) << 32 | (16 * GAP),
        }
    }

    /// Takes a range of addresses and leaves it unmapped.
    pub fn reserve(&mut self, bytes: u64) -> u64 {
        let address = self.next;
        self.next += bytes.next_multiple_of(GAP) + GAP;
        address
    }

    /// Takes a range of addresses for the GPU's own use.
    pub fn lend(&mut self, bytes: u64) -> u64 {
        let address = self.reserve(bytes);
        self.lend_at(address, bytes)
    }

    /// [`Memory::lend`] at an address of the caller's, which must be free.
    pub fn lend_at(&mut self, address: u64, bytes: u64) -> u64 {
        self.lent.push(physical(address)..physical(address) + bytes);
        address
    }

    /// Fails unless all of these bytes were lent. `name` is for messages.
    pub fn require_lent(&self, name: &str, address: u64, bytes: u64) -> Result<()> {
        let holds = |lent: &Range<u64>| lent.start <= physical(address) && physical(address) + bytes <= lent.end;
        ensure!(self.lent.iter().any(holds), "{name}, {bytes} bytes at {address:#x}, is not within the workspace");
        Ok(())
    }

    /// Maps a part of what was lent, filled with `poison`, unless it is mapped already.
    pub fn commit(&mut self, name: &str, address: u64, bytes: usize, poison: u32) -> Result<()> {
        self.require_lent(name, address, bytes as u64)?;
        if self.find(address, bytes).is_err() {
            let contents = poison.to_le_bytes().repeat(bytes.div_ceil(4));
            self.map_at(address, name, contents, Permission::ReadWrite);
        }
        Ok(())
    }

    /// Commits the page around `address` if that was lent, for a GPU that is not told where in it the shaders go.
    pub fn touch(&mut self, address: u64, poison: u32) -> Result<()> {
        const PAGE_BYTES: u64 = 4096;
        if !self.lent.iter().any(|lent| lent.contains(&physical(address))) {
            return Ok(());
        }
        self.commit("the workspace", address & !(PAGE_BYTES - 1), PAGE_BYTES as usize, poison)
    }

    /// Takes the memory from the texel at `address`.
    pub fn evict(&mut self, address: u64) {
        self.evicted.insert(physical(address));
    }

    pub fn is_resident(&self, address: u64) -> bool {
        !self.evicted.contains(&physical(address))
    }

    /// Maps `bytes` and returns their address. `name` is for messages.
    pub fn map(&mut self, name: &str, bytes: Vec<u8>, permission: Permission) -> u64 {
        let address = self.reserve(bytes.len() as u64);
        self.map_at(address, name, bytes, permission)
    }

    /// [`Memory::map`] at an address of the caller's, which must be free.
    pub fn map_at(&mut self, address: u64, name: &str, bytes: Vec<u8>, permission: Permission) -> u64 {
        let base = physical(address);
        let place = self.regions.partition_point(|region| region.base <= base);
        self.regions.insert(place, Region { name: name.into(), base, bytes, permission, stored: Vec::new() });
        address
    }

    pub fn map_words(&mut self, name: &str, words: &[u32], permission: Permission) -> u64 {
        self.map(name, words.iter().flat_map(|word| word.to_le_bytes()).collect(), permission)
    }

    /// The bytes from `address` to the end of its region.
    pub fn rest(&self, address: u64) -> Result<&[u8]> {
        let (region, offset) = self.find(address, 1)?;
        Ok(&self.regions[region].bytes[offset..])
    }

    pub fn read(&self, address: u64, length: usize) -> Result<&[u8]> {
        let (region, offset) = self.find(address, length)?;
        Ok(&self.regions[region].bytes[offset..offset + length])
    }

    pub fn read_words(&self, address: u64, count: usize) -> Result<Vec<u32>> {
        Ok(self.read(address, 4 * count)?.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect())
    }

    /// A write by the driver, which any region allows.
    pub fn upload(&mut self, address: u64, bytes: &[u8]) -> Result<()> {
        let (region, offset) = self.find(address, bytes.len())?;
        self.regions[region].bytes[offset..offset + bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    /// A write by a shader.
    pub fn store(&mut self, address: u64, bytes: &[u8]) -> Result<()> {
        let (region, offset) = self.find(address, bytes.len())?;
        let region = &mut self.regions[region];
        ensure!(region.permission == Permission::ReadWrite, "a store to {}, which is read-only", region.name);
        region.bytes[offset..offset + bytes.len()].copy_from_slice(bytes);
        region.stored.resize(region.bytes.len().div_ceil(4), false);
        region.stored[offset / 4] = true;
        Ok(())
    }

    /// A read through the scalar cache, which vector stores do not update. A `coherent` read bypasses it.
    pub fn scalar_read(&self, address: u64, coherent: bool) -> Result<u32> {
        let (region, offset) = self.find(address, 4)?;
        let region = &self.regions[region];
        let stale = !coherent && region.stored.get(offset / 4) == Some(&true);
        ensure!(!stale, "the scalar cache may hold a stale copy of byte {offset} of {}", region.name);
        Ok(u32::from_le_bytes(std::array::from_fn(|byte| region.bytes[offset + byte])))
    }

    pub fn invalidate_scalar_cache(&mut self) {
        self.regions.iter_mut().for_each(|region| region.stored.clear());
    }

    fn find(&self, address: u64, length: usize) -> Result<(usize, usize)> {
        let address = physical(address);
        let index = self.regions.partition_point(|region| region.base <= address).checked_sub(1);
        match index.map(|index| (index, &self.regions[index], address - self.regions[index].base)) {
            Some((index, region, offset)) if offset + length as u64 <= region.bytes.len() as u64 => {
                Ok((index, offset as usize))
            }
            Some((_, Region { name, bytes, .. }, offset)) if offset < bytes.len() as u64 + GAP => {
                bail!("{length} bytes at byte {offset} of {name} go beyond its {} bytes", bytes.len())
            }
            _ => bail!("address {address:#x} is not mapped"),
        }
    }
}
