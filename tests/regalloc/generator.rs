//! Random structured functions that use every constraint, for files shaped like the targets'.

use crate::bench::edge;
use kshade::internals::back::machine::{Class, Constraints, Function, Inst, Kind, Operand, Temp, Traits};

/// SplitMix64: a seed gives the same function everywhere.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, end: u32) -> u32 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) % u64::from(end)) as u32
    }

    pub fn one_in(&mut self, chances: u32) -> bool {
        self.below(chances) == 0
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len() as u32) as usize]
    }
}

/// A kind of register file.
#[derive(Clone, Copy)]
pub struct Model {
    /// Size, alignment, and whether the class has the ceiling.
    pub classes: &'static [(u8, u8, bool)],
    pub vector_align: u16,
    pub per_wave: bool,
}

pub const CEILING: u16 = 96;

pub const MODELS: &[Model] = &[
    // GFX10's vector registers, and then its scalar ones.
    Model { classes: &[(1, 1, false), (1, 1, false), (1, 1, false), (2, 1, false)], vector_align: 1, per_wave: false },
    Model {
        classes: &[(1, 1, false), (1, 1, false), (2, 2, false), (2, 2, false), (4, 4, false), (8, 4, false)],
        vector_align: 4,
        per_wave: true,
    },
    // Its whole-wave registers.
    Model { classes: &[(1, 1, false), (1, 1, false), (2, 1, false)], vector_align: 1, per_wave: true },
    // Adreno's halves and full registers.
    Model { classes: &[(1, 1, true), (2, 2, false)], vector_align: 1, per_wave: false },
    // Tesla's aligned quads.
    Model { classes: &[(1, 1, false)], vector_align: 4, per_wave: false },
];

pub struct Generator<'g, 'a> {
    random: &'g mut Random,
    function: &'g mut Function<'a>,
    models: &'g [Model],
    /// The values that may be used here.
    scope: Vec<Operand>,
    /// How many more instructions to write.
    fuel: u32,
    /// How far back in `scope` a use may reach, which sets the pressure.
    reach: u32,
    most_phis: u32,
    longest_vector: u32,
}

impl<'g, 'a> Generator<'g, 'a> {
    pub fn run(random: &'g mut Random, function: &'g mut Function<'a>, models: &'g [Model]) {
        let (fuel, reach) = (random.pick(&[4, 12, 40, 150]), random.pick(&[3, 10, 40, 400]));
        let (most_phis, longest_vector) = (random.pick(&[1, 3, 8, 24]), random.pick(&[1, 2, 4]));
        let mut this = Self { random, function, models, scope: Vec::new(), fuel, reach, most_phis, longest_vector };
        this.entry();
        while this.fuel > 0 {
            this.block(0);
        }
        // Many values stay live to the end.
        for _ in 0..this.random.below(reach.min(120)) {
            let value = this.random.pick(&this.scope);
            this.push(Kind::Target, Traits::empty(), &[], &[value]);
        }
    }

    fn push(&mut self, kind: Kind, traits: Traits, defs: &[Operand], uses: &[Operand]) {
        self.fuel = self.fuel.saturating_sub(1);
        self.function.push(Inst::new(kind, 0, traits), defs, uses);
        self.scope.extend(defs.iter().filter_map(Operand::temp).map(Operand::of));
    }

    fn class_in(&mut self, file: u8) -> Class {
        let (size, align, is_low) = self.random.pick(self.models[usize::from(file)].classes);
        Class { ceiling: if is_low { CEILING } else { u16::MAX }, ..Class::new(file, size, align) }
    }

    fn class(&mut self) -> Class {
        let file = self.random.below(self.models.len() as u32) as u8;
        self.class_in(file)
    }

    fn class_of(&self, value: Operand) -> Class {
        self.function.classes[Temp(value.value)]
    }

    /// A value of `class`, which is defined first if there is none.
    fn value(&mut self, class: Class) -> Operand {
        let near = self.scope.iter().rev().copied().filter(|&value| self.class_of(value) == class);
        let near: Vec<_> = near.take(self.reach as usize).collect();
        if near.is_empty() {
            let fresh = self.function.temp(class);
            self.push(Kind::Target, Traits::empty(), &[fresh], &[]);
            return fresh;
        }
        self.random.pick(&near)
    }

    fn entry(&mut self) {
        let (mut defs, mut ends) = (Vec::new(), vec![0u16; self.models.len()]);
        for _ in 0..1 + self.random.below(5) {
            let class = self.class();
            let end = &mut ends[usize::from(class.file)];
            let register = (*end + self.random.below(2) as u16).next_multiple_of(class.align.into());
            *end = register + u16::from(class.size);
            defs.push(self.function.temp(class).fixed(register));
        }
        self.push(Kind::Entry, Traits::empty(), &defs, &[]);
    }

    fn block(&mut self, depth: u32) {
        for _ in 0..self.random.below(7).min(self.fuel) {
            match self.random.below(16) {
                0 | 1 if depth < 5 => self.branch(depth + 1),
                2 if depth < 5 => self.repeat(depth + 1),
                3 if depth == 0 && self.random.one_in(3) => self.array(),
                4 | 5 => self.constant(),
                _ => self.instruction(depth == 0),
            }
        }
    }

    /// A value that may be recomputed.
    fn constant(&mut self) {
        let (class, bits) = (self.class(), self.random.below(100));
        let value = self.function.temp(class);
        self.push(Kind::Target, Traits::PURE, &[value], &[Operand::constant(bits)]);
    }

    fn array(&mut self) {
        let element = self.class();
        if self.scope.iter().filter(|&&value| self.class_of(value).is_array).count() < 3 && element.size <= 2 {
            let size = element.size * (1 + self.random.below(4) as u8);
            let array = self.function.temp(Class { size, is_array: true, ceiling: u16::MAX, ..element });
            self.push(Kind::Target, Traits::empty(), &[array], &[]);
        }
    }

    fn vector(&mut self, class: Class, mut member: impl FnMut(&mut Self, Class) -> Operand) -> Vec<Operand> {
        let len = if class.size <= 2 && self.random.one_in(3) { 1 + self.random.below(self.longest_vector) } else { 1 };
        (0..len).map(|index| member(self, class).in_vector(index)).collect()
    }

    /// Fixes some of `vectors`, each above the one before.
    fn fix_some(&mut self, vectors: &mut [Vec<Operand>]) {
        let mut end = 0;
        for vector in vectors.iter_mut().filter(|vector| !vector[0].is(Constraints::TIED | Constraints::EARLY)) {
            let class = self.class_of(vector[0]);
            if !self.random.one_in(3) {
                let register = (end + self.random.below(3) as u16).next_multiple_of(class.align.into());
                end = register + u16::from(class.size) * vector.len() as u16;
                vector[0] = vector[0].fixed(register);
            }
        }
    }

    fn instruction(&mut self, is_outside: bool) {
        let (mut defs, mut uses) = (Vec::new(), Vec::new());
        for _ in 0..self.random.below(4) {
            let class = self.class();
            uses.push(self.vector(class, Self::value));
        }
        for index in 0..self.random.pick(&[0, 1, 1, 1, 1, 1, 2, 3]) {
            let tied = (index == 0 && !uses.is_empty() && self.random.one_in(5))
                .then(|| self.random.below(uses.len() as u32) as usize);
            let class = match tied {
                Some(used) => self.class_in(self.class_of(uses[used][0]).file),
                None => self.class(),
            };
            let mut vector = self.vector(class, |this, class| this.function.temp(class));
            if let Some(used) = tied {
                vector[0].constraints |= Constraints::TIED;
                uses[used][0].constraints |= Constraints::TIED;
            } else if self.random.one_in(8) {
                vector[0].constraints |= Constraints::EARLY;
            } else if self.random.one_in(8) {
                vector[0] = Operand { register: self.random.below(12) as u16, ..vector[0].with(Constraints::HINT) };
            }
            defs.push(vector);
        }
        if is_outside && self.random.one_in(12) {
            self.fix_some(&mut uses);
        }
        if is_outside && self.random.one_in(24) {
            self.fix_some(&mut defs);
        }
        let (any, mut uses) = (self.random.pick(&self.scope), uses.concat());
        match self.random.below(6) {
            0 => uses.push(Operand::constant(7)),
            1 => uses.insert(0, any.with(Constraints::HINT)),
            2 => uses.extend(uses.last().and_then(Operand::temp).map(Operand::of)),
            _ => uses.extend(Some(any).filter(|&any| self.class_of(any).is_array)),
        }
        self.push(Kind::Target, Traits::empty(), &defs.concat(), &uses);
    }

    fn traits(&mut self) -> Traits {
        self.random.pick(&[Traits::DIVERGENT, Traits::empty()])
    }

    fn phis(&mut self) -> Vec<Operand> {
        let classes: Vec<_> = (0..self.random.below(self.most_phis + 1)).map(|_| self.class()).collect();
        classes.into_iter().map(|class| edge(self.function.temp(class))).collect()
    }

    fn values_for(&mut self, phis: &[Operand]) -> Vec<Operand> {
        let value = |&phi: &Operand| match self.random.below(6) {
            0 => Operand::constant(self.random.below(3)),
            _ => self.value(self.class_of(phi)),
        };
        phis.iter().map(value).map(edge).collect()
    }

    fn condition(&mut self) -> Option<Operand> {
        let class = self.class();
        (!self.random.one_in(6)).then(|| self.value(class))
    }

    fn branch(&mut self, depth: u32) {
        let (traits, condition) = (self.traits(), self.condition());
        let (phis, outer) = (self.phis(), self.scope.len());
        let preset_arms: Vec<_> = phis.iter().map(|_| self.random.pick(&[Kind::Else, Kind::EndIf])).collect();
        self.push(Kind::If, traits, &[], condition.as_slice());
        for (kind, defs) in [(Kind::Else, &[][..]), (Kind::EndIf, &phis)] {
            self.block(depth);
            let mut values = self.values_for(&phis);
            for ((value, &phi), &arm) in values.iter_mut().zip(&phis).zip(&preset_arms) {
                if arm == kind && !traits.is_empty() && self.models[usize::from(self.class_of(phi).file)].per_wave {
                    *value = edge(Operand::constant(self.random.below(2)).with(Constraints::PRESET));
                }
            }
            self.scope.truncate(outer);
            self.push(kind, traits, defs, &values);
        }
    }

    fn repeat(&mut self, depth: u32) {
        let traits = self.traits();
        let (phis, exit_phis) = (self.phis(), self.phis());
        let (first_values, outer) = (self.values_for(&phis), self.scope.len());
        self.push(Kind::Loop, traits, &phis, &first_values);
        for _ in 0..self.random.pick(&[0, 1, 1, 1, 1, 2, 2, 3, 4]) {
            self.block(depth);
            let mut uses = self.values_for(&exit_phis);
            uses.extend(self.condition());
            self.push(Kind::BreakIf, traits, &[], &uses);
        }
        self.block(depth);
        let next_values = self.values_for(&phis);
        self.scope.truncate(outer);
        self.push(Kind::EndLoop, traits, &exit_phis, &next_values);
    }
}
