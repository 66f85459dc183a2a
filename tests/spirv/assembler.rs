//! A small assembler. Its syntax is that of `spirv-as` without the `Op`, and with some shorthand:
//!
//! | Written | Means |
//! |---|---|
//! | `(FAdd %float %x %y)` | the result of that instruction, which goes just before the one that uses it |
//! | `#3`, `#-3`, `#1.5`, `#true` | a constant of type `%uint`, `%int`, `%float` or `%bool` |
//! | `Input*%vec4` | a pointer type |
//! | `[Location 2]`, `[1: Offset 4]` | a decoration of the result, or of one of its members |
//! | `then:` | `%then = Label` |
//!
//! A semicolon or a new line ends an instruction. Each goes to its own section of the module, and equal types and
//! constants are made once.

use spirv::Op;
use std::collections::HashMap;
use std::fmt::Debug;
use std::iter::Peekable;
use std::sync::LazyLock;
use std::vec::IntoIter;

type Names = HashMap<String, u32>;

fn names<T: Debug>(from_u32: fn(u32) -> Option<T>) -> Names {
    (0..7000).filter_map(|number| Some((format!("{:?}", from_u32(number)?), number))).collect()
}

macro_rules! enumerations {
    ($($name:ident)*) => {
        static ENUMERATIONS: LazyLock<HashMap<&str, Names>> =
            LazyLock::new(|| HashMap::from([$((stringify!($name), names(spirv::$name::from_u32))),*]));
    };
}
enumerations! {
    Op Capability AddressingModel MemoryModel ExecutionModel ExecutionMode Decoration BuiltIn StorageClass Dim
    ImageFormat GlslStd450Op GroupOperation
}

/// The number of `name`, among the enumerations that an operand of `op` can be from.
fn enumerant(op: Op, name: &str) -> u32 {
    let kinds: &[&str] = match op {
        Op::Capability => &["Capability"],
        Op::MemoryModel => &["AddressingModel", "MemoryModel"],
        Op::EntryPoint => &["ExecutionModel"],
        Op::ExecutionMode | Op::ExecutionModeId => &["ExecutionMode"],
        Op::Decorate | Op::MemberDecorate => &["Decoration", "BuiltIn"],
        Op::TypePointer | Op::TypeForwardPointer | Op::Variable => &["StorageClass"],
        Op::TypeImage => &["Dim", "ImageFormat"],
        Op::ExtInst => &["GlslStd450Op"],
        Op::SpecConstantOp => &["Op"],
        _ => &["GroupOperation"],
    };
    let image_operands = || bitflags::parser::from_str::<spirv::ImageOperands>(name).ok().map(|mask| mask.bits());
    let named = kinds.iter().find_map(|kind| ENUMERATIONS[kind].get(name).copied());
    named.or_else(image_operands).unwrap_or_else(|| panic!("{name} is no operand of {op:?}"))
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    EntryPoints,
    Modes,
    Debug,
    Annotations,
    Declarations,
    Code,
}

fn section(op: Op, operands: &[u32]) -> Section {
    match op {
        Op::Capability => Section::Capabilities,
        Op::Extension => Section::Extensions,
        Op::ExtInstImport => Section::Imports,
        Op::MemoryModel => Section::MemoryModel,
        Op::EntryPoint => Section::EntryPoints,
        Op::ExecutionMode | Op::ExecutionModeId => Section::Modes,
        Op::String | Op::Source | Op::Name => Section::Debug,
        Op::Variable if operands[1] == spirv::StorageClass::Function as u32 => Section::Code,
        Op::TypeForwardPointer => Section::Declarations,
        _ if op.is_annotation() => Section::Annotations,
        _ if op == Op::Variable || op.is_type() || op.is_constant() => Section::Declarations,
        _ => Section::Code,
    }
}

#[derive(Default)]
struct Assembler {
    ids: Names,
    id_count: u32,
    known: HashMap<(u32, Vec<u32>), u32>,
    instructions: Vec<(Section, Vec<u32>)>,
    /// The global variables, each with its storage class.
    variables: Vec<(u32, u32)>,
}

type Tokens<'t> = Peekable<IntoIter<&'t str>>;

impl Assembler {
    fn new_id(&mut self) -> u32 {
        self.id_count += 1;
        self.id_count
    }

    fn id(&mut self, name: &str) -> u32 {
        if !self.ids.contains_key(name) {
            let id = self.new_id();
            self.ids.insert(name.to_owned(), id);
        }
        self.ids[name]
    }

    fn emit(&mut self, op: Op, section: Section, operands: &[u32]) {
        let first = (operands.len() as u32 + 1) << 16 | op as u32;
        // Nothing may come between a merge instruction and its branch.
        let is_merge = |words: &[u32]| [Op::SelectionMerge as u32, Op::LoopMerge as u32].contains(&(words[0] & 0xffff));
        let merge = self
            .instructions
            .pop_if(|(_, last)| is_merge(last) && !matches!(op, Op::Branch | Op::BranchConditional | Op::Switch));
        self.instructions.push((section, [&[first], operands].concat()));
        self.instructions.extend(merge);
    }

    /// `operands` lack the result. An unnamed type or constant that was made before is used again.
    fn emit_with_result(&mut self, op: Op, name: Option<&str>, mut operands: Vec<u32>, is_decorated: bool) -> u32 {
        let key = (op as u32, operands.clone());
        let is_shared = (op.is_type() || op.is_constant()) && !is_decorated;
        if let Some(&id) = self.known.get(&key).filter(|_| is_shared && name.is_none()) {
            return id;
        }
        let id = if let Some(name) = name { self.id(name) } else { self.new_id() };
        if is_shared {
            self.known.insert(key, id);
        }
        let section = section(op, &operands);
        if op == Op::Variable && section == Section::Declarations {
            self.variables.push((id, operands[1]));
        }
        let is_untyped = op.is_type() || matches!(op, Op::Label | Op::ExtInstImport | Op::String | Op::DecorationGroup);
        operands.insert(usize::from(!is_untyped), id);
        self.emit(op, section, &operands);
        id
    }

    fn constant(&mut self, text: &str) -> u32 {
        let (op, ty, literal) = match text {
            "true" => (Op::ConstantTrue, "%bool", None),
            "false" => (Op::ConstantFalse, "%bool", None),
            _ if text.contains('.') => (Op::Constant, "%float", literal(text)),
            _ => (Op::Constant, if text.starts_with(['-', '+']) { "%int" } else { "%uint" }, literal(text)),
        };
        let operands = [self.id(ty)].into_iter().chain(literal).collect();
        self.emit_with_result(op, None, operands, false)
    }

    fn operand(&mut self, op: Op, token: &str, tokens: &mut Tokens) -> Vec<u32> {
        if let Some(text) = token.strip_prefix('"') {
            let mut bytes = text.trim_end_matches('"').as_bytes().to_vec();
            bytes.resize((bytes.len() + 1).next_multiple_of(4), 0);
            return bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        }
        vec![if token == "(" {
            self.instruction(None, true, tokens)
        } else if let Some((class, pointee)) = token.split_once('*') {
            let pointee = if pointee.is_empty() { tokens.next().unwrap() } else { pointee };
            let operands = [vec![enumerant(Op::TypePointer, class)], self.operand(op, pointee, tokens)].concat();
            self.emit_with_result(Op::TypePointer, None, operands, false)
        } else if token.starts_with('%') {
            self.id(token)
        } else if let Some(text) = token.strip_prefix('#') {
            self.constant(text)
        } else {
            literal(token).unwrap_or_else(|| enumerant(op, token))
        }]
    }

    /// Reads up to the end of the instruction, or up to its closing bracket. Returns its result.
    fn instruction(&mut self, name: Option<&str>, has_result: bool, tokens: &mut Tokens) -> u32 {
        let op = Op::from_u32(enumerant(Op::SpecConstantOp, tokens.next().unwrap())).unwrap();
        let (mut operands, mut decorations) = (Vec::new(), Vec::new());
        while let Some(token) = tokens.next().filter(|token| !matches!(*token, ";" | ")")) {
            match token {
                "[" => decorations.push(tokens.by_ref().take_while(|&token| token != "]").collect::<Vec<_>>()),
                _ => operands.extend(self.operand(op, token, tokens)),
            }
        }
        if !has_result {
            self.emit(op, section(op, &operands), &operands);
            return 0;
        }
        let id = self.emit_with_result(op, name, operands, !decorations.is_empty());
        for decoration in decorations {
            let op = if decoration[0].ends_with(':') { Op::MemberDecorate } else { Op::Decorate };
            let word = |token: &&str| literal(token.trim_end_matches(':')).unwrap_or_else(|| enumerant(op, token));
            let operands: Vec<u32> = [id].into_iter().chain(decoration.iter().map(word)).collect();
            self.emit(op, Section::Annotations, &operands);
        }
        id
    }

    fn statement(&mut self, tokens: &mut Tokens) {
        match *tokens.peek().unwrap() {
            ";" => drop(tokens.next()),
            label if label.ends_with(':') => {
                self.emit_with_result(Op::Label, Some(&format!("%{}", label.trim_end_matches(':'))), Vec::new(), false);
                tokens.next();
            }
            name if name.starts_with('%') => {
                assert_eq!(tokens.nth(1), Some("="), "after {name}");
                self.instruction(Some(name), true, tokens);
            }
            _ => drop(self.instruction(None, false, tokens)),
        }
    }
}

fn literal(text: &str) -> Option<u32> {
    let integer = text.parse::<i64>().ok().map(|integer| integer as u32);
    integer.or_else(|| text.parse().ok().filter(|_| text.contains('.')).map(f32::to_bits))
}

/// The words of a module of version 1.`minor`. Every entry point lists all the variables that its version calls for.
pub fn assemble(minor: u32, text: &str) -> Vec<u32> {
    let spaced = ["(", ")", "[", "]", ";"]
        .iter()
        .fold(text.replace('\n', ";"), |text, mark| text.replace(mark, &format!(" {mark} ")));
    let mut tokens = spaced.split_whitespace().collect::<Vec<_>>().into_iter().peekable();
    let mut assembler = Assembler::default();
    while tokens.peek().is_some() {
        assembler.statement(&mut tokens);
    }
    let is_listed =
        |class| minor >= 4 || [spirv::StorageClass::Input as u32, spirv::StorageClass::Output as u32].contains(&class);
    let listed: Vec<u32> =
        assembler.variables.iter().filter(|variable| is_listed(variable.1)).map(|variable| variable.0).collect();
    assembler.instructions.sort_by_key(|&(section, _)| section);
    let mut module = vec![spirv::MAGIC_NUMBER, 1 << 16 | minor << 8, 0, assembler.id_count + 1, 0];
    for (section, mut words) in assembler.instructions {
        if section == Section::EntryPoints {
            words[0] += (listed.len() as u32) << 16;
            words.extend(&listed);
        }
        module.extend(words);
    }
    module
}

pub fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}
