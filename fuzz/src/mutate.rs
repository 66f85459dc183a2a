//! Changes to a shader that keep its instructions whole, so that most mutants get past the parser.

use crate::choices::Choices;
use crate::settings::HEADER_BYTES;

const SPIRV_HEADER_WORDS: usize = 5;
const ID_BOUND: usize = 3;
/// A group a line. A word is replaced by another of its group.
const TGSI_WORDS: &str = include_str!("../tgsi.words");

/// An input, cut where a piece can be left out: between instructions, or lines.
pub fn pieces(input: &[u8]) -> Vec<&[u8]> {
    let (header, mut rest) = input.split_at(HEADER_BYTES.min(input.len()));
    let mut pieces = vec![header];
    if !crate::is_spirv(rest) {
        pieces.extend(rest.split_inclusive(|&byte| byte == b'\n'));
        return pieces;
    }
    let mut words = SPIRV_HEADER_WORDS;
    while !rest.is_empty() {
        pieces.extend(rest.split_off(..rest.len().min(4 * words)));
        words = rest.first_chunk().map_or(1, |&first| (u32::from_le_bytes(first) >> 16).max(1) as usize);
    }
    pieces
}

pub fn mutate(input: &[u8], choices: &mut Choices) -> Vec<u8> {
    let mut pieces: Vec<Vec<u8>> = pieces(input).into_iter().map(<[u8]>::to_vec).collect();
    let is_spirv = pieces.get(1).is_some_and(|start| crate::is_spirv(start));
    if pieces.len() < 4 || choices.one_in(6) {
        pieces[0] = choices.bits().to_le_bytes().into();
        return pieces.concat();
    }
    // Neither the request's header nor the shader's first line moves.
    let [at, other] = [0; 2].map(|_| 2 + choices.bits() as usize % (pieces.len() - 2));
    let run = at..pieces.len().min(at + choices.pick(&[1, 1, 1, 2, 5]));
    match choices.below(12) {
        0 => _ = pieces.drain(run),
        1 => _ = pieces.splice(other..other, pieces[run].to_vec()),
        2 => {
            let moved: Vec<_> = pieces.drain(run).collect();
            let to = other.min(pieces.len());
            pieces.splice(to..to, moved);
        }
        _ if is_spirv => pieces[at] = change_instruction(&pieces, at, other, choices),
        _ => pieces[at] = change_line(&pieces[at], &pieces[other], choices),
    }
    pieces.concat()
}

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

fn change_instruction(pieces: &[Vec<u8>], at: usize, other: usize, choices: &mut Choices) -> Vec<u8> {
    let mut instruction = words(&pieces[at]);
    let (Some(&first), Some(&bound)) = (instruction.first(), words(&pieces[1]).get(ID_BOUND)) else {
        return Vec::new();
    };
    let (mut opcode, operand) = (first & 0xffff, (1 + choices.below(instruction.len() - 1)).min(instruction.len() - 1));
    let from_other = |choices: &mut Choices| words(&pieces[other]).get(1 + choices.below(4)).copied().unwrap_or(0);
    match choices.below(12) {
        0 => instruction.push(if choices.one_in(2) { choices.word() } else { from_other(choices) }),
        1 if operand > 0 => _ = instruction.remove(operand),
        // Opcodes with like operands have near numbers.
        2 | 3 => opcode = (opcode + choices.up_to(12)).saturating_sub(6),
        4 => opcode = if choices.one_in(4) { choices.up_to(6500) } else { choices.up_to(410) },
        5 | 6 => *instruction.last_mut().unwrap_or(&mut 0) = choices.word(),
        7 => instruction[operand] = choices.word(),
        8 => instruction[operand] = instruction[operand].wrapping_add(choices.up_to(6)).wrapping_sub(3),
        9 => instruction[operand] = choices.bits() % bound.max(1),
        _ => {
            instruction[operand] = sibling(pieces, instruction[operand], choices).unwrap_or_else(|| from_other(choices))
        }
    }
    instruction[0] = (instruction.len() as u32) << 16 | opcode;
    crate::assembler::bytes(&instruction)
}

/// Another value of the type that `id` has; or another label, or a type of the same kind.
fn sibling(pieces: &[Vec<u8>], id: u32, choices: &mut Choices) -> Option<u32> {
    let definition = |piece: &Vec<u8>| match words(&piece[..piece.len().min(12)])[..] {
        [first, result, ..] if is_untyped(first) => Some((first & 0xffff | 1 << 31, result)),
        [_, ty, result] => Some((ty, result)),
        _ => None,
    };
    let definitions: Vec<_> = pieces[2..].iter().filter_map(definition).collect();
    let (kind, _) = definitions.iter().rfind(|(_, result)| *result == id)?;
    let siblings: Vec<_> = definitions.iter().filter(|(other, _)| other == kind).map(|&(_, result)| result).collect();
    Some(choices.pick(&siblings))
}

fn is_untyped(first: u32) -> bool {
    spirv::Op::from_u32(first & 0xffff).is_some_and(|op| op.is_type() || op == spirv::Op::Label)
}

fn tokens(line: &[u8]) -> Vec<&[u8]> {
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    line.chunk_by(|one, next| is_letter(one) && is_letter(next)).collect()
}

fn change_line(line: &[u8], other: &[u8], choices: &mut Choices) -> Vec<u8> {
    if choices.one_in(4) {
        // An operand from another line, or one as the index of another.
        let [mut own, others] =
            [line, other].map(|line| line.trim_ascii().split(|&byte| byte == b',').collect::<Vec<_>>());
        let (at, taken) = (choices.below(own.len()), others[others.len() - 1 - choices.below(others.len() - 1)]);
        let nested = own[at].iter().rposition(|&byte| byte == b'[').filter(|_| choices.one_in(2)).map(|bracket| {
            let register = taken.split(|&byte| byte == b'.').next().unwrap_or_default();
            [&own[at][..=bracket], register, b".x+", &own[at][bracket + 1..]].concat()
        });
        own[at] = nested.as_deref().unwrap_or(taken);
        return [own.join(&b','), vec![b'\n']].concat();
    }
    let mut tokens = tokens(line);
    let names: Vec<_> = (0..tokens.len()).filter(|&at| tokens[at][0].is_ascii_alphanumeric()).collect();
    if names.is_empty() {
        return other.into();
    }
    let at = choices.pick(&names);
    let groups = || TGSI_WORDS.lines().map(|group| group.split(' ').collect::<Vec<_>>());
    let replacement = match groups().find(|group| group.iter().any(|word| word.as_bytes() == tokens[at])) {
        Some(group) if !choices.one_in(16) => choices.pick(&group).into(),
        _ if tokens[at][0].is_ascii_digit() => (choices.word() as i32).to_string(),
        _ if tokens[at][0].is_ascii_lowercase() => {
            (0..choices.pick(&[1, 4, 2])).map(|_| choices.pick(&['x', 'y', 'z', 'w'])).collect()
        }
        _ => choices.pick(&groups().flatten().collect::<Vec<_>>()).into(),
    };
    tokens[at] = replacement.as_bytes();
    tokens.concat()
}
