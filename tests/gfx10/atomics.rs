//! Atomics of 64 bits and on floats, in each kind of memory, with and without their result.

use super::*;
use kshade::internals::sim::case::Stage;
use shaders::{WORDS, dispatch, word};

const TYPES: &str = r#"Capability Int64; Capability Int64Atomics; Capability Float64
    Capability AtomicFloat32AddEXT; Capability AtomicFloat64AddEXT; Extension "SPV_EXT_shader_atomic_float_add"
    Capability AtomicFloat32MinMaxEXT; Capability AtomicFloat64MinMaxEXT; Extension "SPV_EXT_shader_atomic_float_min_max"
    Capability PhysicalStorageBufferAddresses; %ulong = TypeInt 64 0; %double = TypeFloat 64"#;
const RAW_ADDRESS: u32 = 0x7fff_0000;

/// `name` finds `old`, and with `operands` leaves `new`. It runs twice, and only the first result is used.
#[track_caller]
fn check(name: &str, ty: &str, old: u64, operands: &[u64], new: u64) {
    let constant = |&bits: &u64| match ty {
        "%float" => format!("(Constant {ty} {bits})"),
        _ => format!("(Constant {ty} {} {})", bits as u32, bits >> 32),
    };
    let as_words = |value: &str| match ty {
        "%float" => format!("CompositeConstruct %uvec2 (Bitcast %uint {value}) #0"),
        _ => format!("Bitcast %uvec2 {value}"),
    };
    let pointers = [
        format!(
            "%own = TypeStruct {ty} [Block] [0: Offset 0]
            %buffer = Variable StorageBuffer*%own StorageBuffer [DescriptorSet 0] [Binding 1]
            %pointer = AccessChain StorageBuffer*{ty} %buffer #0"
        ),
        format!("%pointer = Variable Workgroup*{ty} Workgroup"),
        format!("%pointer = ConvertUToPtr PhysicalStorageBuffer*{ty} (Constant %ulong {RAW_ADDRESS} 0)"),
    ];
    let semantics = if operands.len() == 2 { "#0 #0" } else { "#0" };
    let atomic =
        format!("Atomic{name} {ty} %pointer #1 {semantics} {}", String::from_iter(operands.iter().map(constant)));
    let reset = format!("AtomicStore %pointer #1 #0 {}", constant(&old));
    let [found, left] = ["%found", &format!("(AtomicLoad {ty} %pointer #1 #0)")].map(as_words);
    let stores = [("%first", 0), ("%first", 1), ("%last", 0), ("%last", 1)].into_iter().zip(0..);
    let stores = stores
        .map(|((pair, half), at)| format!("Store {} (CompositeExtract %uint {pair} {half});", word(&format!("#{at}"))));
    let stores = String::from_iter(stores);
    for pointer in pointers {
        println!("{atomic} on {pointer}");
        let body = format!(
            "{WORDS}; {TYPES}; {pointer}; {reset}; %found = {atomic}; {reset}; %unused = {atomic}
            %first = {found}; %last = {left}; {stores}"
        );
        let text = shaders::text(Stage::Comp, &body).replace("Logical", "PhysicalStorageBuffer64");
        let mut run = dispatch([0; 4], [old as u32, (old >> 32) as u32, new as u32, (new >> 32) as u32]);
        (run["buffers"]["0.1"], run["buffers"][format!("{RAW_ADDRESS:#x}")]) = (json!([0, 0]), json!([0, 0]));
        let mut shader = Shader::spirv(Stage::Comp, &assembler::bytes(&assembler::assemble(5, &text))).run(run);
        shader.options.grants.raw_addresses = 1;
        shader.check_on(&BOTH);
    }
}

#[test]
fn integers_of_64_bits() {
    let (old, operand) = (0x8000_0001_ffff_fff0, 0x0000_0003_0000_0f30);
    let results = [
        ("IAdd", old + operand),
        ("SMin", old),
        ("SMax", operand),
        ("UMin", operand),
        ("UMax", old),
        ("And", old & operand),
        ("Or", old | operand),
        ("Xor", old ^ operand),
        ("Exchange", operand),
    ];
    results.into_iter().for_each(|(name, new)| check(name, "%ulong", old, &[operand], new));
    check("CompareExchange", "%ulong", old, &[operand, old], operand);
    check("CompareExchange", "%ulong", old, &[operand, old ^ 1 << 40], old);
}

#[test]
fn floats_of_both_widths() {
    let (old, operand) = (-1.5, -2.25);
    for (name, new) in [("FAddEXT", -3.75), ("FMinEXT", operand), ("FMaxEXT", old)] {
        let word = |number: f32| number.to_bits().into();
        check(name, "%float", word(old), &[word(operand)], word(new));
        let double = |number: f32| f64::from(number).to_bits();
        check(name, "%double", double(old), &[double(operand)], double(new));
    }
}
