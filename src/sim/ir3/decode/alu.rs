//! Categories 1 to 4: moves, arithmetic and special functions.

use anyhow::{Result, bail, ensure};

use super::{Issue, Word, known};
use crate::sim::ir3::isa::*;

pub fn moves(word: &mut Word, issue: &mut Issue) -> Result<Body> {
    let (from, to) = (word.element_type(50)?, word.element_type(46)?);
    let conversion = Conversion { from, to, rounding: known(Rounding::from_code(word.field(55, 56)))? };
    match word.field(57, 58) {
        0 => single_move(word, issue, conversion),
        2 => permute(word, conversion),
        3 if (from, to) == (Type::U32, Type::U32) => {
            issue.repeat = word.field(40, 41);
            Ok(Body::ActiveMask(word.register(32, false)))
        }
        _ => bail!("unknown opcode"),
    }
}

fn single_move(word: &mut Word, issue: &mut Issue, conversion: Conversion) -> Result<Body> {
    issue.repeat = word.field(40, 41);
    let place = match word.field(53, 54) {
        0 if word.flag(11) => relative(word, 0),
        0 => Place::Register(word.field(0, 7) as u16),
        1 => Place::Constant(word.field(0, 10) as u16),
        2 => Place::Immediate(word.signed(0, 31)),
        _ => bail!("unknown kind of source"),
    };
    let source = Operand { steps: word.flag(43), ..Operand::new(place, conversion.from.is_half()) };
    let number = word.field(32, 39) as u16;
    let place = if word.flag(49) { Place::RelativeRegister(number as i16) } else { Place::Register(number) };
    Ok(Body::Move(Move { conversion, destination: Operand::new(place, conversion.to.is_half()), source }))
}

fn permute(word: &mut Word, conversion: Conversion) -> Result<Body> {
    let op = known(PermuteOp::from_code(word.field(40, 41)))?;
    let mut registers = |bits: &[u32], element: Type| -> Vec<Reg> {
        match *bits {
            [bit] => (0..4).map(|step| word.register(bit, element.is_half()).plus(step)).collect(),
            _ => bits.iter().map(|&bit| word.register(bit, element.is_half())).collect(),
        }
    };
    let (destination_bits, source_bits): (&[u32], &[u32]) = match op {
        PermuteOp::Swizzle => (&[32, 16], &[0, 8]),
        PermuteOp::Gather => (&[32], &[0, 8, 16, 24]),
        PermuteOp::Scatter => (&[32, 8, 16, 24], &[0]),
    };
    let (destinations, sources) = (registers(destination_bits, conversion.to), registers(source_bits, conversion.from));
    Ok(Body::Permute(Permute { op, conversion, destinations, sources }))
}

pub fn two_sources(word: &mut Word, issue: &mut Issue) -> Result<Body> {
    use AluOp::*;
    let op = match known(AluOp::from_code(0x200 | word.field(53, 58)))? {
        Bary if word.flag(50) => Flat,
        op => op,
    };
    let compares = matches!(op, CmpsF | CmpsU | CmpsS | CmpvF | CmpvU | CmpvS);
    let condition = compares.then(|| known(Condition::from_code(word.field(48, 50)))).transpose()?;
    let half = !word.flag(52);
    let mut sources = vec![general_source(word, 0, half)?];
    let rounds = matches!(op, Floor | Ceil | RoundEven | RoundAway | Trunc);
    if !rounds && !matches!(op, SignF | AbsNegF | AbsNegS | Not | BitReverse | ClzS | ClzB | CountBits) {
        sources.push(general_source(word, 16, half)?);
    }
    repeat_or_nops(word, issue, &mut sources, [43, 51]);
    let (saturate, ends_input, destination) = (word.flag(42), word.flag(47), destination(word, half));
    Ok(Body::Alu(Alu { op, category: 2, condition, saturate, ends_input, destination, sources }))
}

pub fn three_sources(word: &mut Word, issue: &mut Issue) -> Result<Body> {
    use AluOp::*;
    let second_set = word.flag(13);
    let op = known(AluOp::from_code(0x300 | u32::from(second_set) << 4 | word.field(55, 58)))?;
    let half = match second_set {
        true => !word.flag(42),
        false => matches!(op, MadU16 | MadS16 | MadF16 | SelB16 | SelS16 | SelF16 | SadS16),
    };
    let outer = |word: &mut Word, low: u32| match word.flag(low + 12) {
        true if second_set => Place::Immediate(word.field(low, low + 11) as i32),
        true => Place::Constant(word.field(low, low + 10) as u16),
        false if word.flag(low + 11) => relative(word, low),
        false => Place::Register(word.field(low, low + 7) as u16),
    };
    let places = [(outer(word, 0), 14), (Place::Register(word.field(47, 54) as u16), 30), (outer(word, 16), 31)];
    let mut sources = places.map(|(place, bit)| Operand { negate: word.flag(bit), ..Operand::new(place, half) });
    repeat_or_nops(word, issue, &mut sources, [43, 15]);
    sources[2].steps = word.flag(29);
    let (saturate, destination) = (!second_set && word.flag(42), destination(word, half));
    let sources = sources.to_vec();
    Ok(Body::Alu(Alu { op, category: 3, condition: None, saturate, ends_input: false, destination, sources }))
}

pub fn special_function(word: &mut Word, issue: &mut Issue) -> Result<Body> {
    let op = known(AluOp::from_code(0x400 | word.field(53, 58)))?;
    let half = !word.flag(52);
    issue.repeat = word.field(40, 41);
    let sources = vec![Operand { steps: word.flag(43), ..general_source(word, 0, half)? }];
    let (saturate, destination) = (word.flag(42), destination(word, half));
    Ok(Body::Alu(Alu { op, category: 4, condition: None, saturate, ends_input: false, destination, sources }))
}

/// Without a repeat, the `(r)` bits of the first two sources count trailing nops instead.
fn repeat_or_nops(word: &mut Word, issue: &mut Issue, sources: &mut [Operand], bits: [u32; 2]) {
    issue.repeat = word.field(40, 41);
    if issue.repeat == 0 {
        issue.nops = word.field(bits[0], bits[0]) | word.field(bits[1], bits[1]) << 1;
    } else {
        sources.iter_mut().zip(bits).for_each(|(source, bit)| source.steps = word.flag(bit));
    }
}

fn destination(word: &mut Word, half_sources: bool) -> Reg {
    let other_width = word.flag(46);
    let register = word.register(32, half_sources != other_width);
    Reg { half: register.half && register.number < Reg::P0.number, ..register }
}

/// The 16-bit source of categories 2 and 4.
fn general_source(word: &mut Word, low: u32, half: bool) -> Result<Operand> {
    let place = match word.field(low + 11, low + 13) {
        0 => Place::Register(word.field(low, low + 7) as u16),
        1 => relative(word, low),
        2 => Place::Constant(word.field(low, low + 10) as u16),
        4 => Place::Immediate(word.signed(low, low + 10)),
        5 => {
            let index = word.field(low, low + 9);
            ensure!((index as usize) < FLOAT_TABLE.len(), "the float table has no entry {index}");
            ensure!(word.flag(low + 10) == half, "a float from the table has the wrong width");
            Place::TableFloat(index as u8)
        }
        _ => bail!("unknown kind of source"),
    };
    Ok(Operand { negate: word.flag(low + 14), absolute: word.flag(low + 15), ..Operand::new(place, half) })
}

fn relative(word: &mut Word, low: u32) -> Place {
    let offset = word.signed(low, low + 9) as i16;
    if word.flag(low + 10) { Place::RelativeConstant(offset) } else { Place::RelativeRegister(offset) }
}
