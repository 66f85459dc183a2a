//! Surveys the accesses to each array, chooses its storage, and packs those that go to scratch memory.

use super::constant::{Fills, Tables};
use crate::api::ArrayHome;
use crate::arena::{BitSet, Context, Fixed, Result, Table, Vec};
use crate::ir::{ArrayCosts, Inst, Op, Program, Value, VariableId};
use crate::passes::nesting::{Nesting, opening};
use crate::passes::{Shader, Uniformity};

/// Keeps every address far below 2^31.
const MAX_SCRATCH_BYTES: u32 = 1 << 24;
/// A constant array is looked for among so many earlier ones.
const MAX_COMPARED_TABLES: u32 = 64;

#[derive(Clone, Copy, Default)]
pub(super) struct Array {
    pub variable: VariableId,
    pub length: u32,
    /// A bit for each column in use.
    pub components: u32,
    pub storage: ArrayHome,
    /// In scratch memory, or among the constants.
    pub offset: u32,
    /// Its life. The start is a place that runs before every access, where it can be made and zeroed.
    pub start: Value,
    end: Value,
    has_divergent_index: bool,
    is_loaded: bool,
    pub fills: Fills,
    /// Where its words start in [`Plan::written_first`], and how many of them are there.
    first_bit: u32,
    pub written_first: u32,
    /// The `NewArray` of each column.
    pub registers: Fixed<Value, 4>,
    /// Another array with the same `start`, counted from one.
    pub next_starting: u32,
}

impl Array {
    pub fn words(&self) -> u32 {
        self.length * self.components.count_ones()
    }

    pub fn bytes(&self) -> u32 {
        self.words() * 4
    }

    /// `offset` is that of an access.
    pub fn bit(&self, offset: u32) -> u32 {
        self.first_bit.wrapping_add(offset)
    }
}

pub(super) struct Plan<'a> {
    /// In the order of their first accesses.
    pub arrays: Vec<'a, Array>,
    /// Each variable's place in `arrays`, counted from one.
    numbers: Table<'a, VariableId, u32>,
    /// For each position, the first array that starts there, counted from one.
    pub starting: Table<'a, Value, u32>,
    /// The words that are surely written before any load, and so need no zeroing.
    pub written_first: BitSet<'a>,
    pub tables: Tables<'a>,
    /// The constant arrays that differ.
    uploaded: Vec<'a, Array>,
}

impl<'a> Plan<'a> {
    pub fn new(cx: &'a Context<'a>) -> Self {
        Self {
            arrays: Vec::new(cx),
            numbers: Table::new(cx),
            starting: Table::new(cx),
            written_first: BitSet::new(cx, 0),
            tables: Tables::new(cx),
            uploaded: Vec::new(cx),
        }
    }

    pub fn array_of(&self, access: &Inst) -> &Array {
        &self.arrays[self.numbers[access.variable()].wrapping_sub(1)]
    }

    #[inline(never)]
    pub fn make(&mut self, shader: &mut Shader<'a>) -> Result {
        let (cx, costs) = (shader.cx, shader.capabilities.arrays);
        let nesting = Nesting::new(cx, &shader.program)?;
        self.survey(shader, &nesting)?;
        self.starting.resize(shader.program.insts.len(), 0);
        let mut free_registers = costs.register_words;
        let mut in_scratch = Vec::new(cx);
        for index in self.arrays.keys() {
            if self.upload(shader, index)? {
                continue;
            }
            let mut array = self.arrays[index];
            array.storage = choose_storage(&array, &costs, &mut free_registers);
            if array.storage != ArrayHome::Selects {
                let first_access = array.start;
                widen_life(cx, &mut array, &shader.program, &nesting)?;
                array.next_starting = core::mem::replace(&mut self.starting[array.start], index + 1);
                // No later array can start before the outermost construct that is open here.
                let horizon =
                    nesting.arms(first_access).last().map_or(first_access, |arm| opening(&shader.program, arm));
                in_scratch.retain(|&other| self.arrays[other].end >= horizon);
            }
            if array.storage == ArrayHome::Scratch {
                array.offset = self.first_fit(cx, &array, &in_scratch)?;
                in_scratch.push(index);
                shader.interface.scratch_bytes = shader.interface.scratch_bytes.max(array.offset + array.bytes());
            }
            self.arrays[index] = array;
        }
        Ok(())
    }

    /// Puts an array among the constants, if it belongs there.
    #[inline(never)]
    fn upload(&mut self, shader: &mut Shader<'a>, index: u32) -> Result<bool> {
        let (array, costs) = (&mut self.arrays[index], shader.capabilities.arrays);
        let most_selected = Fixed(costs.selects_over_constants)[u32::from(array.has_divergent_index)];
        if array.fills.may_change || !array.is_loaded || array.words() <= most_selected {
            return Ok(false);
        }
        let (constants, end) = (&mut shader.interface.constants, costs.constant_words);
        let length_before = constants.len();
        let Some(offset) = self.tables.place(shader.cx, array, &self.uploaded, constants, end)? else {
            return Ok(false);
        };
        (array.storage, array.offset) = (ArrayHome::Upload, offset);
        if constants.len() != length_before && self.uploaded.len() < MAX_COMPARED_TABLES {
            self.uploaded.push(*array);
        }
        Ok(true)
    }

    #[inline(never)]
    fn survey(&mut self, shader: &Shader, nesting: &Nesting) -> Result {
        self.numbers.resize(shader.interface.variables.len(), 0);
        let mut bits = 0u32;
        for (at, inst) in shader.live() {
            shader.cx.spend(1)?;
            if !matches!(inst.op, Op::LoadVariable | Op::StoreVariable) {
                continue;
            }
            let (variable, index) = (inst.variable(), inst.address());
            if self.numbers[variable] == 0 {
                let length = shader.interface.variables[variable].length;
                shader.cx.spend(length)?;
                let array = Array { variable, length, start: at, first_bit: bits, ..Array::default() };
                self.numbers[variable] = self.arrays.push(array) + 1;
                bits = bits.wrapping_add(length * 4);
            }
            let array = &mut self.arrays[self.numbers[variable] - 1];
            self.tables.note(shader.cx, &shader.program, nesting, array, at)?;
            array.end = at;
            array.components |= 1 << inst.component();
            array.has_divergent_index |= shader.analysis.uniformity.get(index) == Some(&Uniformity::Divergent);
            array.is_loaded |= inst.op == Op::LoadVariable;
            if !array.is_loaded && index.is_none() && nesting.arm(at) == nesting.arm(array.start) {
                array.written_first += u32::from(self.written_first.insert(array.bit(inst.offset())));
            }
        }
        Ok(())
    }

    /// The lowest offset at which `array` meets none of `others` that is live at the same time.
    fn first_fit(&self, cx: &Context, array: &Array, others: &[u32]) -> Result<u32> {
        let (mut offset, mut tried) = (0, u32::MAX);
        while offset != tried {
            tried = offset;
            for other in others.iter().map(|&other| &self.arrays[other]) {
                cx.spend(1)?;
                let in_time = other.start <= array.end && array.start <= other.end;
                if in_time && other.offset < offset + array.bytes() && offset < other.offset + other.bytes() {
                    offset = other.offset + other.bytes();
                }
            }
        }
        if offset + array.bytes() > MAX_SCRATCH_BYTES {
            return Err(cx.over_limit("the indexed arrays need too many bytes of scratch memory", MAX_SCRATCH_BYTES));
        }
        Ok(offset)
    }
}

fn choose_storage(array: &Array, costs: &ArrayCosts, free_registers: &mut u32) -> ArrayHome {
    let fits_registers =
        array.words() <= *free_registers && (costs.divergent_register_index || !array.has_divergent_index);
    if fits_registers && array.length > costs.selects_over_registers {
        *free_registers -= array.words();
        ArrayHome::Registers
    } else if !fits_registers && costs.scratch && array.length > costs.selects_over_scratch {
        ArrayHome::Scratch
    } else {
        ArrayHome::Selects
    }
}

/// Widens the span from the first to the last access into the array's life.
fn widen_life(cx: &Context, array: &mut Array, program: &Program, nesting: &Nesting) -> Result {
    let (first, last) = (array.start, array.end);
    let holds_all = |arm: Value| arm.is_none() || program[arm].arm_end() > last;
    // An array that is filled before it is read takes nothing from one round of a loop to the next.
    let starts_afresh = array.written_first == array.words() && holds_all(nesting.arm(first));
    for arm in nesting.arms(first) {
        cx.spend(1)?;
        let is_carried = program[arm].op == Op::Loop && !starts_afresh;
        if is_carried || !holds_all(arm) || array.storage == ArrayHome::Registers {
            array.start = opening(program, arm);
        }
    }
    if !holds_all(nesting.arm(first)) {
        array.written_first = 0;
    }
    for arm in nesting.arms(last).take_while(|&arm| arm >= array.start) {
        cx.spend(1)?;
        if program[arm].op == Op::Loop {
            array.end = program[arm].arm_end();
        }
    }
    Ok(())
}
