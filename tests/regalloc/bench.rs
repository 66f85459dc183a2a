//! What the tests share: an arena, a way to write functions, and a call of the allocator.

use kshade::internals::arena::{self, Context};
use kshade::internals::back::machine::{Constraints, Function, Inst, Kind, Operand, Traits};
use kshade::internals::back::regalloc::{Allocation, File, RegisterSet, Usage};

const ARENA_BYTES: usize = 1 << 22;

pub fn with_function<T>(test: impl FnOnce(&mut Function) -> T) -> T {
    let mut arena = Box::new_uninit_slice(ARENA_BYTES);
    let cx = Context::new(&mut arena, 1 << 32, None);
    test(&mut Function::new(&cx, 0))
}

/// A per-lane file of `units`, with the spare after them.
pub fn file(units: u16) -> File {
    File {
        moves_to_keep_limit: 1,
        scarce_below: 0,
        allocatable: RegisterSet::of(0..units.into()),
        spare: units,
        preferred_limit: units,
        vector_align: 1,
        per_wave: false,
        in_halves: false,
    }
}

pub fn push(function: &mut Function, kind: Kind, defs: &[Operand], uses: &[Operand]) -> u32 {
    function.push(Inst::new(kind, 0, Traits::empty()), defs, uses)
}

pub fn edge(operand: Operand) -> Operand {
    operand.with(Constraints::EDGE)
}

/// `resize` may change each file, knowing its number and its least units.
pub fn allocate(
    function: &mut Function,
    files: &mut [File],
    mut resize: impl FnMut(&mut File, usize, u32),
) -> Result<Vec<Usage>, arena::Error> {
    let cx = function.cx;
    let mut run = || {
        let mut allocation = Allocation::new(function, files)?;
        for (index, file) in (0..).zip(files.iter_mut()) {
            resize(file, index.into(), allocation.least_units(index));
        }
        for index in 0..files.len() as u8 {
            allocation.spill(index, files, |_, _| true)?;
        }
        let usages =
            (0..).zip(&*files).map(|(index, file)| allocation.assign(index, file)).collect::<Result<_, _>>()?;
        allocation.finish().map(|()| usages)
    };
    run().map_err(|arena::Failed| cx.error().unwrap())
}
