//! Writes a program as TGSI. Each value has a component of a temporary; the first two are the operators' own.

use kshade::api::Stage;

use super::operators::Need;
use super::{Expression, Jump, Kind, Loop, Memory, Place, Program, Space, Statement};

const CHANNELS: [char; 4] = ['x', 'y', 'z', 'w'];
const FIRST_VARIABLE: u32 = 8;

struct Writer<'p> {
    program: &'p Program,
    declarations: String,
    instructions: Vec<String>,
    immediates: Vec<u32>,
    /// By memory: its first temporary, or its first byte of shared memory.
    starts: Vec<u32>,
    /// The components of temporaries that are taken.
    taken: u32,
    /// The position of each subroutine is known only at the end.
    calls: Vec<(usize, usize)>,
    loops: Vec<&'p Loop>,
}

pub fn write(program: &Program) -> String {
    let taken = FIRST_VARIABLE + program.variables.len().next_multiple_of(4) as u32;
    let mut w = Writer {
        program,
        declarations: format!("DCL TEMP[0..{}]\n", taken / 4 - 1),
        instructions: Vec::new(),
        immediates: Vec::new(),
        starts: Vec::new(),
        taken,
        calls: Vec::new(),
        loops: Vec::new(),
    };
    let mut shared_bytes = 0;
    program.memories.iter().enumerate().for_each(|(index, memory)| w.declare(index + 1, memory, &mut shared_bytes));
    let first_free = w.taken / 4;
    let (main, subroutines) = program.functions.split_last().expect("a program has a main function");
    w.block(main);
    w.emit("END");
    let mut positions = Vec::new();
    for body in subroutines {
        positions.push(w.instructions.len());
        w.emit("BGNSUB");
        w.block(body);
        w.emit("ENDSUB");
    }
    w.calls.iter().for_each(|&(at, function)| w.instructions[at] = format!("CAL :{}", positions[function]));

    let header = header(program);
    let immediates: String = w.immediates.iter().map(|bits| format!("IMM UINT32 {{{bits}}}\n")).collect();
    let (declarations, code) = (w.declarations, w.instructions.join("\n"));
    format!("{header}\n{declarations}DCL TEMP[{first_free}..{}]\n{immediates}{code}\n", w.taken / 4)
}

fn header(program: &Program) -> String {
    let &Program { lanes, corners, max_vertices, .. } = program;
    match program.stage {
        Stage::Compute => {
            let size = format!("PROPERTY CS_FIXED_BLOCK_WIDTH {lanes}");
            let size = if program.has(Need::LaunchedSize) { "" } else { &size };
            let in_wave = if program.has(Need::Votes) { "DCL SV[1], SUBGROUP_INVOCATION" } else { "" };
            format!("COMP\n{size}\nDCL SV[0], THREAD_ID\n{in_wave}\nDCL MEMORY[0], SHARED")
        }
        Stage::TessControl => format!("TESS_CTRL\nPROPERTY TCS_VERTICES_OUT {lanes}\nDCL SV[0], INVOCATIONID"),
        Stage::TessEvaluation => {
            let domain = ["7\nPROPERTY TES_POINT_MODE 1", "1", "4"][corners as usize - 1];
            format!("TESS_EVAL\nPROPERTY TES_PRIM_MODE {domain}")
        }
        Stage::Geometry => {
            let input = ["POINTS", "LINES", "TRIANGLES", "LINES_ADJACENCY", "", "TRIANGLES_ADJACENCY"];
            let input = input[program.input_vertices() as usize - 1];
            let output = ["POINTS", "LINE_STRIP", "TRIANGLE_STRIP"][corners as usize - 1];
            format!(
                "GEOM\nPROPERTY GS_INPUT_PRIMITIVE {input}\nPROPERTY GS_OUTPUT_PRIMITIVE {output}\n\
                PROPERTY GS_MAX_OUTPUT_VERTICES {max_vertices}\nPROPERTY GS_INVOCATIONS {lanes}\nDCL SV[0], INVOCATIONID"
            )
        }
        Stage::Fragment => "FRAG".into(),
        _ => "VERT".into(),
    }
}

fn temporary(component: u32) -> String {
    format!("TEMP[{}].{}", component / 4, CHANNELS[component as usize % 4])
}

fn variable(index: usize) -> String {
    temporary(FIRST_VARIABLE + index as u32)
}

impl<'p> Writer<'p> {
    fn declare(&mut self, id: usize, memory: &Memory, shared_bytes: &mut u32) {
        let &Memory { space, kind, length, slot, .. } = memory;
        let first = match space {
            Space::Private => self.taken / 4,
            Space::Shared => *shared_bytes,
            _ => slot,
        };
        self.starts.push(first);
        let rows = if self.program.has_rows(memory) { "[]" } else { "" };
        let range = format!("{rows}[{first}..{}], ARRAY({id})", first + length - 1);
        let is_fragment = self.program.stage == Stage::Fragment;
        let declaration = match space {
            Space::Private => {
                self.taken += 4 * length;
                format!("TEMP{range}")
            }
            Space::Shared => return *shared_bytes += 4 * memory.words() as u32,
            Space::Framebuffer => return,
            Space::Uniform => format!("CONST[{slot}][0..{}]", length - 1),
            Space::Input if self.program.stage == Stage::Vertex => format!("IN{range}"),
            Space::Input if !is_fragment => format!("IN{range}, GENERIC[{slot}]"),
            Space::Input => {
                format!("IN{range}, GENERIC[{slot}], {}", if kind == Kind::Word { "CONSTANT" } else { "LINEAR" })
            }
            Space::Output => format!("OUT{range}, {}[{slot}]", if is_fragment { "COLOR" } else { "GENERIC" }),
            Space::Texture => format!("SAMP[{slot}]\nDCL SVIEW[{slot}], 2D, UINT"),
            _ => format!("BUFFER[{slot}]"),
        };
        self.declarations += &format!("DCL {declaration}\n");
    }

    /// Takes instructions between semicolons, in which `#n` is a constant.
    fn emit(&mut self, instructions: impl AsRef<str>) {
        for instruction in instructions.as_ref().split(';') {
            let operands = instruction.trim().split(", ").map(|operand| match operand.strip_prefix('#') {
                Some(float) if float.contains('.') => self.constant(float.parse().map_or(0, f32::to_bits)),
                Some(integer) => self.constant(integer.parse().unwrap_or(0)),
                None => operand.to_owned(),
            });
            let instruction = operands.collect::<Vec<_>>().join(", ");
            self.instructions.push(instruction);
        }
    }

    fn constant(&mut self, bits: u32) -> String {
        let index = self.immediates.iter().position(|&known| known == bits).unwrap_or(self.immediates.len());
        if index == self.immediates.len() {
            self.immediates.push(bits);
        }
        format!("IMM[{index}].x")
    }

    fn fresh(&mut self) -> String {
        self.taken += 1;
        temporary(self.taken - 1)
    }

    fn block(&mut self, statements: &'p [Statement]) {
        statements.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &'p Statement) {
        let instruction = match statement {
            Statement::Assign(index, value) => format!("MOV {}, {}", variable(*index), self.value(value)),
            Statement::Store(place, value) => match (self.value(value), self.address(place)) {
                (value, Some((resource, address))) => format!("STORE {resource}.x, {address}, {value}"),
                (value, None) => format!("MOV {}, {value}", self.register(place)),
            },
            Statement::Atomic(atomic, place, operands, result) => {
                let [value, comparand] = operands.each_ref().map(|operand| self.value(operand));
                let (resource, address) = self.address(place).expect("atomics are on buffers and shared memory");
                let operands = if atomic.compares() { format!("{comparand}, {value}") } else { value };
                let keep = result.map_or("NOP".into(), |index| format!("MOV {}, TEMP[0].x", variable(index)));
                format!("{} TEMP[0].x, {resource}, {address}, {operands}; {keep}", atomic.tgsi)
            }
            Statement::If(condition, arms) => {
                let condition = self.value(condition);
                for (marker, arm) in [format!("UIF {condition}"), "ELSE".into()].into_iter().zip(arms) {
                    self.emit(marker);
                    self.block(arm);
                }
                "ENDIF".into()
            }
            Statement::Loop(repeat) => {
                self.emit("BGNLOOP");
                self.loops.push(repeat);
                self.leave_unless(&repeat.test, !repeat.tests_last);
                self.block(&repeat.body);
                self.statement(&repeat.step);
                self.leave_unless(&repeat.test, repeat.tests_last);
                self.loops.pop();
                "ENDLOOP".into()
            }
            Statement::Switch(selector, cases) => {
                let selector = self.value(selector);
                self.emit(format!("SWITCH {selector}"));
                for (number, body) in cases {
                    let label = number.map_or("DEFAULT".into(), |number| format!("CASE {}", self.constant(number)));
                    self.emit(label);
                    self.block(body);
                }
                "ENDSWITCH".into()
            }
            Statement::Jump(Jump::Break) => "BRK".into(),
            Statement::Jump(Jump::Continue) => {
                self.statement(&self.loops[self.loops.len() - 1].step);
                "CONT".into()
            }
            Statement::Jump(Jump::Return) => "RET".into(),
            Statement::Jump(Jump::Kill) => "KILL".into(),
            Statement::Call(function) => {
                self.calls.push((self.instructions.len(), *function));
                "CAL".into()
            }
            // The fence is on buffers, shared memory and the workgroup.
            Statement::Barrier if self.program.stage == Stage::Compute => {
                format!("MEMBAR {}; BARRIER", self.constant(25))
            }
            Statement::Barrier => "BARRIER".into(),
            Statement::Emit(stream) => format!("EMIT {}", self.constant(*stream)),
            Statement::EndStrip(stream) => format!("ENDPRIM {}", self.constant(*stream)),
        };
        self.emit(instruction);
    }

    fn leave_unless(&mut self, test: &Expression, is_here: bool) {
        if is_here {
            let test = self.value(test);
            self.emit(format!("NOT TEMP[0].x, {test}; UIF TEMP[0].x; BRK; ENDIF"));
        }
    }

    /// The resource and the byte address, if the place is not a register.
    fn address(&mut self, place: &Place) -> Option<(String, String)> {
        let (memory, start) = (&self.program.memories[place.memory], self.starts[place.memory]);
        let (resource, base) = match memory.space {
            Space::Shared => ("MEMORY[0]".into(), start),
            Space::Storage => (format!("BUFFER[{start}]"), 0),
            _ => return None,
        };
        let [row, element, component] = place.indices.each_ref().map(|index| self.value(index));
        let (sum, step) = (self.fresh(), 4 * memory.width);
        let row_step = step * memory.length;
        self.emit(format!("UMAD {sum}, {row}, #{row_step}, #{base}; UMAD {sum}, {element}, #{step}, {sum}"));
        self.emit(format!("UMAD {sum}, {component}, #4, {sum}"));
        Some((resource, sum))
    }

    fn register(&mut self, place: &Place) -> String {
        let (memory, start) = (&self.program.memories[place.memory], self.starts[place.memory]);
        let [row, element, component] = &place.indices;
        let row = if self.program.has_rows(memory) { self.index(row, 0) } else { String::new() };
        let register = match memory.space {
            Space::Uniform => return format!("CONST[{start}]{}.{}", self.index(element, 0), channel(component)),
            Space::Input => "IN",
            Space::Output => "OUT",
            _ => "TEMP",
        };
        format!("{register}{row}{}({}).{}", self.index(element, start), place.memory + 1, channel(component))
    }

    fn index(&mut self, index: &Expression, first: u32) -> String {
        match index {
            Expression::Constant(_, offset) => format!("[{}]", first + offset),
            _ => format!("[{}+{first}]", self.value(index)),
        }
    }

    fn load(&mut self, result: &str, place: &Place) -> String {
        if let Some((resource, address)) = self.address(place) {
            return format!("LOAD {result}, {resource}.xxxx, {address}");
        }
        let memory = &self.program.memories[place.memory];
        if memory.space == Space::Framebuffer {
            return format!("FBFETCH TEMP[0], OUT[0]; MOV {result}, TEMP[0].{}", channel(&place.indices[2]));
        } else if memory.space != Space::Texture {
            return format!("MOV {result}, {}", self.register(place));
        }
        let [y, x] = [0, 1].map(|axis| self.value(&place.indices[axis]));
        let (slot, channel) = (memory.slot, channel(&place.indices[2]));
        let fetch = format!("TXF TEMP[0], TEMP[0], SAMP[{slot}], 2D; MOV {result}, TEMP[0].{channel}");
        format!("MOV TEMP[0].x, {x}; MOV TEMP[0].y, {y}; MOV TEMP[0].zw, #0; {fetch}")
    }

    fn value(&mut self, expression: &Expression) -> String {
        match expression {
            Expression::Constant(_, bits) => return self.constant(*bits),
            Expression::Lane => return "SV[0].x".into(),
            Expression::Variable(index) => return variable(*index),
            _ => {}
        }
        let result = self.fresh();
        let instructions = match expression {
            Expression::Apply(operator, operands) => {
                operator.tgsi(&result, &operands.iter().map(|operand| self.value(operand)).collect::<Vec<_>>())
            }
            Expression::Choose(_, parts) => {
                let condition = self.value(&parts[0]);
                for (marker, part) in [format!("UIF {condition}"), "ELSE".into()].into_iter().zip(&parts[1..]) {
                    self.emit(marker);
                    let value = self.value(part);
                    self.emit(format!("MOV {result}, {value}"));
                }
                "ENDIF".into()
            }
            Expression::Load(place) => self.load(&result, place),
            _ => unreachable!("the leaves are done"),
        };
        self.emit(instructions);
        result
    }
}

fn channel(component: &Expression) -> char {
    let Expression::Constant(_, index) = component else { unreachable!("TGSI cannot index a vector") };
    CHANNELS[*index as usize]
}
