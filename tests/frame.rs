//! What the back ends share: the scheduler on a made-up chip, and the listings of the machine form.

use kshade::internals::arena::Context;
use kshade::internals::back::machine::print::print;
use kshade::internals::back::machine::{Class, Function, Inst, Kind, Operand, Traits};
use kshade::internals::back::schedule::{Costs, Demand, Pressure, Stall, States, Timing, schedule};
use kshade::internals::ir::{Interface, Program};
use kshade::internals::{back, passes};
use kshade::{Request, Source, Target, host};

const LOAD: Traits = Traits::PURE.union(Traits::READS);
const STORE: Traits = Traits::empty();

/// Arithmetic takes a cycle, and a load ten.
struct Chip {
    free_registers: i16,
}

impl Costs for Chip {
    const VECTOR_FILE: u8 = 0;

    fn timing(&self, inst: &Inst, _: States) -> Timing {
        let (delay, clause) = if inst.traits == LOAD { (10, 1) } else { (0, 0) };
        Timing { issue: 1, delay, clause, stall: Stall::Once(1), ..Timing::default() }
    }

    fn free_registers(&self, _: Demand) -> Pressure {
        Pressure { vector: self.free_registers, scalar: 0 }
    }

    fn free_registers_above(&self, needed: i16) -> i16 {
        needed
    }
}

/// Each instruction has a letter, its traits, and the letters of its sources. Returns the letters in their new order.
fn scheduled(free_registers: i16, code: &[(char, Traits, &str)]) -> String {
    let mut arena = Box::new_uninit_slice(1 << 16);
    let cx = Context::new(&mut arena, u64::MAX, None);
    let mut function = Function::new(&cx, 0);
    let mut temps = std::collections::BTreeMap::<char, Operand>::new();
    for &(letter, traits, sources) in code {
        let uses: Vec<_> = sources.chars().map(|source| temps[&source]).collect();
        let result = traits.contains(Traits::PURE).then(|| function.temp(Class::new(0, 1, 1)));
        temps.extend(result.map(|result| (letter, result)));
        function.push(Inst::new(Kind::Target, letter as u16, traits), result.as_slice(), &uses);
    }
    function.remove_dead().unwrap();
    schedule(&mut function, &Chip { free_registers }).unwrap();
    function.insts.iter().map(|inst| char::from(inst.op as u8)).collect()
}

const CHAIN_THEN_LOAD: [(char, Traits, &str); 5] =
    [('a', Traits::PURE, ""), ('b', Traits::PURE, "a"), ('c', Traits::PURE, "b"), ('L', LOAD, ""), ('S', STORE, "cL")];

#[test]
fn a_load_starts_before_the_work_that_covers_it() {
    assert_eq!(scheduled(8, &CHAIN_THEN_LOAD), "LabcS");
}

#[test]
fn a_load_passes_no_store_and_no_fence() {
    for obstacle in [STORE, Traits::FENCE] {
        let mut code = CHAIN_THEN_LOAD.to_vec();
        code.insert(1, ('X', obstacle, ""));
        let order = scheduled(8, &code);
        assert!(order.find('X') < order.find('L') && order.find('L') < order.find('b'), "{order}");
    }
}

#[test]
fn loads_are_gathered_only_while_registers_are_free() {
    let code = [
        ('K', LOAD, ""),
        ('L', LOAD, ""),
        ('a', Traits::PURE, "KL"),
        ('M', LOAD, ""),
        ('b', Traits::PURE, "aM"),
        ('S', STORE, "b"),
    ];
    assert_eq!(scheduled(3, &code), "KLMabS");
    assert_eq!(scheduled(2, &code), "KLaMbS");
}

#[test]
fn dead_code_goes_with_all_that_only_it_needs() {
    let code = [('a', Traits::PURE, ""), ('L', LOAD, "a"), ('F', Traits::FEEDS_NEXT, ""), ('b', Traits::PURE, "L")];
    assert_eq!(scheduled(8, &[&code[..], &[('S', STORE, "a")]].concat()), "aS");
}

#[derive(Default)]
struct Listings(Vec<(&'static str, String)>);

impl passes::Observer for Listings {
    fn after_pass(&mut self, _: &'static str, _: &Interface, _: &Program) {}
}

impl back::Observer for Listings {
    fn after_step(&mut self, name: &'static str, function: &Function) {
        self.0.push((name, print(function)));
    }
}

#[test]
fn each_family_prints_each_step_in_its_own_words() {
    let text = "VERT\nDCL IN[0..1]\nDCL OUT[0], POSITION\nMUL OUT[0], IN[0], -IN[1]\nEND";
    let source = Source { bytes: text.as_bytes(), ..Source::default() };
    for (target, multiply) in [(Target::Gfx1010, "= v_mul_f32 "), (Target::A630, "= mul.f "), (Target::Nva3, "= FMul ")]
    {
        let mut listings = Listings::default();
        host::compile_observed(&Request { target, source, ..Request::default() }, None, &mut listings).unwrap();
        assert_eq!(Vec::from_iter(listings.0.iter().map(|step| step.0)), ["selection", "scheduling", "allocation"]);
        for (_, listing) in &listings.0 {
            assert!(listing.matches(multiply).count() == 4 && listing.contains(" neg"), "{listing}");
        }
    }
}
