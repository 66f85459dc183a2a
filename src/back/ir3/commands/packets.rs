//! The packets of the command processor: types 0 and 3 on an a4xx, and types 4 and 7 after it, whose fields have parity.

use super::super::descriptors::split_address;
use super::Emitter;
use crate::api::Stage;

#[derive(Clone, Copy)]
pub enum Opcode {
    WaitForMemoryWrites = 0x12,
    /// The packet parser, which runs ahead, waits for the engine that carries the packets out.
    WaitForEngine = 0x13,
    /// Masks a register and adds to it.
    ChangeRegister = 0x21,
    WaitForIdle = 0x26,
    DrawIndirectMulti = 0x2a,
    LoadState4 = 0x30,
    LoadState6Geometry = 0x32,
    Dispatch = 0x33,
    LoadState6Fragment = 0x34,
    SetSubdrawSize = 0x35,
    LoadState6 = 0x36,
    Draw = 0x38,
    InvalidateState = 0x3b,
    StoreRegister = 0x3e,
    DispatchIndirect = 0x41,
    LoadRegister = 0x42,
    SetDrawState = 0x43,
    /// Writes a word if another passes a comparison.
    WriteIf = 0x45,
    WriteEvent = 0x46,
    /// Pairs of a register and its value.
    SetContextRegisters = 0x5c,
    SetMarker = 0x65,
    SetRenderMode = 0x6c,
    CopyWord = 0x73,
}

/// Those that are `Stamped` write a word when they are done, and hang without an address for it.
#[derive(Clone, Copy)]
pub enum Event {
    CacheFlushStamped = 4,
    CacheFlush = 6,
    /// Stores how many words the first feedback buffer has. The other three have the next numbers.
    FlushFeedback = 17,
    DepthFlushStamped = 28,
    ColorFlushStamped = 29,
    CacheInvalidate = 49,
    /// Does nothing but switch to the other set of context registers.
    Label = 63,
}

/// What `CP_LOAD_STATE` loads: a block and a type within it.
#[derive(Clone, Copy)]
pub struct State {
    block: u32,
    kind: u32,
}

impl State {
    const SHADERS: u32 = 8;
    const DRAW_STORAGE: u32 = 14;
    const COMPUTE_STORAGE: u32 = 15;

    fn of(first_block: u32, stage: Stage, kind: u32) -> Self {
        let place = match stage {
            Stage::TessControl => 1,
            Stage::TessEvaluation => 2,
            Stage::Geometry => 3,
            Stage::Fragment => 4,
            Stage::Compute => 5,
            _ => 0,
        };
        Self { block: first_block + place, kind }
    }

    pub fn samplers(stage: Stage) -> Self {
        Self::of(0, stage, 0)
    }

    pub fn textures(stage: Stage) -> Self {
        Self::of(0, stage, 1)
    }

    pub fn code(stage: Stage) -> Self {
        Self::of(Self::SHADERS, stage, 0)
    }

    pub fn constants(stage: Stage) -> Self {
        Self::of(Self::SHADERS, stage, 1)
    }

    pub fn uniform_buffers(stage: Stage) -> Self {
        Self::of(Self::SHADERS, stage, 2)
    }

    /// On an a6xx.
    pub fn storage(stage: Stage) -> Self {
        if stage == Stage::Compute {
            Self::of(Self::SHADERS, stage, 3)
        } else {
            Self { block: Self::DRAW_STORAGE, kind: 0 }
        }
    }

    /// Before it: one of the parts of a dispatch's descriptors.
    pub fn storage_part(kind: u32) -> Self {
        Self { block: Self::COMPUTE_STORAGE, kind }
    }
}

const FROM_MEMORY: u32 = 2 << 16;

/// The bit that gives `field` an odd number of ones.
const fn parity(field: u32) -> u32 {
    !field.count_ones() & 1
}

const fn register_header(generation: u32, offset: u32, words: u32) -> u32 {
    if generation < 5 {
        return words.wrapping_sub(1) << 16 | offset;
    }
    4 << 28 | parity(offset) << 27 | offset << 8 | parity(words) << 7 | words
}

/// A packet for each register, made when the compiler is built.
pub const fn packets<const N: usize>(generation: u32, writes: [(u16, u32); N]) -> [[u32; 2]; N] {
    let (mut all, mut index) = ([[0; 2]; N], 0);
    while index < N {
        all[index] = [register_header(generation, writes[index].0 as u32, 1), writes[index].1];
        index += 1;
    }
    all
}

impl Emitter<'_, '_, '_> {
    #[inline]
    pub fn register(&mut self, offset: impl Into<u32>, value: u32) {
        self.out.pair([register_header(self.chip.generation, offset.into(), 1), value]);
    }

    /// Writes consecutive registers.
    pub fn registers(&mut self, first: impl Into<u32>, values: &[u32]) {
        self.out.push(register_header(self.chip.generation, first.into(), values.len() as u32));
        self.out.extend(values);
    }

    pub fn address_register(&mut self, first: impl Into<u32>, address: u64) {
        let words = split_address(address);
        self.registers(first, words.get(..self.chip.address_words() as usize).unwrap_or_default());
    }

    fn header(&self, opcode: Opcode, words: u32) -> u32 {
        let opcode = opcode as u32;
        if self.chip.generation < 5 {
            return 3 << 30 | words.wrapping_sub(1) << 16 | opcode << 8;
        }
        7 << 28 | parity(opcode) << 23 | opcode << 16 | parity(words) << 15 | words
    }

    pub fn packet(&mut self, opcode: Opcode, words: &[u32]) {
        // A packet of type 3 cannot be empty.
        let words = if words.is_empty() && self.chip.generation < 5 { &[0] } else { words };
        self.out.push(self.header(opcode, words.len() as u32));
        self.out.extend(words);
    }

    pub fn wait_for_idle(&mut self) {
        self.packet(Opcode::WaitForIdle, &[]);
    }

    pub fn event(&mut self, event: Event) {
        let [low, high] = split_address(self.job.work().workspace.address.wrapping_add(super::STAMP_AT));
        match event {
            Event::CacheFlushStamped | Event::DepthFlushStamped | Event::ColorFlushStamped => {
                self.packet(Opcode::WriteEvent, &[event as u32, low, high, 0]);
            }
            _ => self.packet(Opcode::WriteEvent, &[event as u32]),
        }
    }

    /// The start of a `CP_LOAD_STATE` that `inline_words` will follow, and how many of its four words there are.
    fn load_head(&self, state: State, first: u32, units: u32, address: u64, inline_words: u32) -> ([u32; 4], usize) {
        let [low, high] = split_address(address);
        let control = first | if address == 0 { 0 } else { FROM_MEMORY } | state.block << 18 | units << 22;
        let (opcode, control, low) = match state.block {
            _ if !self.chip.is_a6xx() => (Opcode::LoadState4, control, low | state.kind),
            State::DRAW_STORAGE => (Opcode::LoadState6, control | state.kind << 14, low),
            // The four stages before the rasteriser.
            0..4 | State::SHADERS..12 => (Opcode::LoadState6Geometry, control | state.kind << 14, low),
            _ => (Opcode::LoadState6Fragment, control | state.kind << 14, low),
        };
        let words = 1 + self.chip.address_words();
        ([self.header(opcode, words + inline_words), control, low, high], 1 + words as usize)
    }

    /// Loads `units` entries from memory, to those from `first` on.
    pub fn load(&mut self, state: State, first: u32, units: u32, address: u64) {
        let (head, length) = self.load_head(state, first, units, address, 0);
        self.out.extend(head.get(..length).unwrap_or_default());
    }

    /// Starts to load entries that lie in the packet. The caller adds their `words`.
    pub fn load_inline(&mut self, state: State, first: u32, units: u32, words: u32) {
        let (head, length) = self.load_head(state, first, units, 0, words);
        self.out.extend(head.get(..length).unwrap_or_default());
    }

    pub fn zeros(&mut self, words: u32) {
        (0..words).for_each(|_| self.out.push(0));
    }
}
