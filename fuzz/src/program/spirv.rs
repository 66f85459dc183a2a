//! Writes a program for the tests' SPIR-V assembler.

use kshade::api::Stage;

use super::launch::RAW_ADDRESS;
use super::operators::Need;
use super::typed::LONG;
use super::{Cell, Expression, Jump, Kind, Loop, Memory, Place, Program, Space, Statement};

const PRELUDE: &str = r#"Capability Shader; %glsl = ExtInstImport "GLSL.std.450"; %void = TypeVoid; %bool = TypeBool
%float = TypeFloat 32; %uint = TypeInt 32 0; %vec2 = TypeVector %float 2; %uvec2 = TypeVector %uint 2
%uvec4 = TypeVector %uint 4; %two = TypeStruct %uint %uint"#;
const IMAGE: &str = "(TypeImage %uint Dim2D 0 0 0 1 Unknown)";

struct Writer<'p> {
    program: &'p Program,
    text: String,
    names: u32,
    /// The block being written.
    label: String,
    /// Where `break` and `continue` lead.
    exits: [String; 2],
    /// Those that operators call.
    functions: String,
}

macro_rules! line {
    ($writer:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        $writer.text.extend([&line, "\n"]);
    }};
}

pub fn write(program: &Program) -> String {
    let mut w = Writer {
        program,
        text: String::new(),
        names: 0,
        label: String::new(),
        exits: Default::default(),
        functions: String::new(),
    };
    w.preamble();
    program.memories.iter().enumerate().for_each(|(index, memory)| w.declare(index, memory));
    for index in 0..program.variables.len() {
        line!(w, "%v{index} = Variable Private*{} Private", w.stored_type(index));
    }
    for (index, body) in program.functions.iter().enumerate() {
        line!(w, "%f{index} = Function %void 0 (TypeFunction %void)");
        w.begin(&format!("entry{index}"));
        w.block(body, "Return");
        line!(w, "FunctionEnd");
    }
    let declarations: Vec<_> = program.needs.iter().map(|need| need.declarations()).collect();
    format!("{PRELUDE}; %ulong = TypeInt 64 0\n{}\n{}{}", declarations.join("\n"), w.text, w.functions)
}

fn scalar(kind: Kind) -> &'static str {
    match kind {
        Kind::Word => "%uint",
        Kind::Bool => "%bool",
        Kind::Float => "%float",
    }
}

fn class(space: Space) -> &'static str {
    match space {
        Space::Private => "Private",
        Space::Shared => "Workgroup",
        Space::Storage => "StorageBuffer",
        Space::Raw => "PhysicalStorageBuffer",
        Space::Uniform => "Uniform",
        Space::Push => "PushConstant",
        Space::Input => "Input",
        Space::Output => "Output",
        Space::Texture | Space::Framebuffer => "UniformConstant",
    }
}

impl Writer<'_> {
    fn preamble(&mut self) {
        let (main, &Program { lanes, corners, max_vertices, .. }) = (self.program.functions.len() - 1, self.program);
        let lane = |name| format!("%lane = Variable Input*%uint Input [BuiltIn {name}]");
        let (model, mode) = match self.program.stage {
            Stage::Compute => ("GLCompute", format!("LocalSize {lanes} 1 1; {}", lane("LocalInvocationIndex"))),
            Stage::TessControl => (
                "TessellationControl",
                format!("OutputVertices {lanes}; Capability Tessellation; {}", lane("InvocationId")),
            ),
            Stage::TessEvaluation => {
                let domain = ["Quads; ExecutionMode @ PointMode", "Isolines", "Triangles"][corners as usize - 1];
                ("TessellationEvaluation", format!("{domain}; Capability Tessellation"))
            }
            Stage::Geometry => {
                let input =
                    ["InputPoints", "InputLines", "Triangles", "InputLinesAdjacency", "", "InputTrianglesAdjacency"];
                let modes = [
                    input[self.program.input_vertices() as usize - 1],
                    ["OutputPoints", "OutputLineStrip", "OutputTriangleStrip"][corners as usize - 1],
                    &format!("OutputVertices {max_vertices}"),
                    &format!("Invocations {lanes}"),
                ]
                .join("; ExecutionMode @ ");
                (
                    "Geometry",
                    format!("{modes}; Capability Geometry; Capability GeometryStreams; {}", lane("InvocationId")),
                )
            }
            Stage::Fragment => ("Fragment", "OriginUpperLeft".into()),
            _ => ("Vertex", String::new()),
        };
        line!(self, "EntryPoint {model} %f{main} \"main\"");
        if !mode.is_empty() {
            line!(self, "ExecutionMode %f{main} {}", mode.replace('@', &format!("%f{main}")));
        }
        for (mode, bits) in &self.program.float_modes {
            line!(self, "Capability {mode}; ExecutionMode %f{main} {mode} {bits}");
        }
        if self.program.has(Need::LaneDerivatives) {
            line!(self, "ExecutionMode %f{main} DerivativeGroupLinearKHR");
        }
        match self.program.memories.iter().any(|memory| memory.space == Space::Raw) {
            true => {
                line!(self, "Capability PhysicalStorageBufferAddresses; MemoryModel PhysicalStorageBuffer64 GLSL450")
            }
            false => line!(self, "MemoryModel Logical GLSL450"),
        }
    }

    fn declare(&mut self, index: usize, memory: &Memory) {
        let &Memory { space, kind, rows, length, width, slot, .. } = memory;
        let vector = match memory.wide_cell() {
            Some(cell) => cell.spirv().into(),
            None if width == 1 => scalar(kind).into(),
            None => format!("(TypeVector {} {width})", scalar(kind)),
        };
        let (plain, strided) = (
            format!("(TypeArray {vector} #{length})"),
            format!("(TypeArray {vector} #{length} [ArrayStride {}])", 4 * width),
        );
        let block = |member: &str| format!("(TypeStruct {member} [Block] [0: Offset 0])");
        let in_rows =
            |row: String| if self.program.has_rows(memory) { format!("(TypeArray {row} #{rows})") } else { row };
        let (stride, is_block) = (4 * width * length, self.program.has(Need::SharedBlocks));
        let ty = match space {
            Space::Storage | Space::Raw => block(&format!("(TypeRuntimeArray {strided} [ArrayStride {stride}])")),
            Space::Uniform | Space::Push => in_rows(block(&strided)),
            Space::Shared if is_block => {
                let earlier = self.program.memories[..index].iter().filter(|it| it.space == space);
                let offset: usize = earlier.map(|it| 4 * it.words().next_multiple_of(2)).sum();
                format!(
                    "(TypeStruct (TypeArray {strided} #{rows} [ArrayStride {stride}]) [Block] [0: Offset {offset}])"
                )
            }
            Space::Texture => IMAGE.into(),
            _ => in_rows(plain),
        };
        let decorations = match space {
            Space::Storage | Space::Uniform | Space::Texture => format!("[DescriptorSet 0] [Binding {slot}]"),
            Space::Input if self.program.stage == Stage::Fragment && kind == Kind::Word => {
                format!("[Location {slot}] [Flat]")
            }
            Space::Input | Space::Output => format!("[Location {slot}]"),
            Space::Shared if is_block => "[Aliased]".into(),
            _ => String::new(),
        };
        line!(self, "%p{index} = TypePointer {} {ty}", class(space));
        if space != Space::Raw {
            line!(self, "%m{index} = Variable %p{index} {} {decorations}", class(space));
        }
    }

    /// A float that is assigned is small, and fits any width.
    fn stored_type(&self, variable: usize) -> &'static str {
        match (self.program.variables[variable], variable % 3) {
            (Kind::Float, 1) if self.program.needs.contains(&Need::OtherWidths) => "%half",
            (Kind::Float, 2) if self.program.needs.contains(&Need::Doubles) => "%double",
            (kind, _) => scalar(kind),
        }
    }

    fn names<const N: usize>(&mut self) -> [String; N] {
        std::array::from_fn(|_| {
            self.names += 1;
            format!("n{}", self.names)
        })
    }

    fn define(&mut self, instruction: String) -> String {
        let [name] = self.names();
        line!(self, "%{name} = {instruction}");
        format!("%{name}")
    }

    fn begin(&mut self, label: &str) {
        self.label = label.into();
        line!(self, "{label}:");
    }

    /// `otherwise` ends the block, if no jump does.
    fn block(&mut self, statements: &[Statement], otherwise: &str) {
        statements.iter().for_each(|statement| self.statement(statement));
        if !matches!(statements.last(), Some(Statement::Jump(_))) {
            line!(self, "{otherwise}");
        }
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Assign(variable, value) => match (self.stored_type(*variable), self.value(value)) {
                (ty @ ("%half" | "%double"), value) => line!(self, "Store %v{variable} (FConvert {ty} {value})"),
                (_, value) => line!(self, "Store %v{variable} {value}"),
            },
            Statement::Store(place, value) => line!(self, "Store {} {}", self.pointer(place), self.value(value)),
            Statement::Atomic(atomic, place, operands, result) => {
                let (pointer, [value, comparand]) =
                    (self.pointer(place), operands.each_ref().map(|each| self.value(each)));
                let operands = match atomic.cell {
                    Cell::Long => format!("({})", LONG.of(&value, &comparand)),
                    Cell::Double => format!("(ConvertSToF %double (BitwiseOr %uint {value} #1))"),
                    _ if atomic.compares() => format!("#0 {value} {comparand}"),
                    _ => value,
                };
                let old = self.define(format!("{} {} {pointer} #1 #0 {operands}", atomic.spirv, atomic.cell.spirv()));
                result.iter().for_each(|variable| line!(self, "Store %v{variable} {old}"));
            }
            Statement::If(condition, arms) => {
                let (condition, [then, otherwise, end]) = (self.value(condition), self.names());
                let second = if arms[1].is_empty() { &end } else { &otherwise };
                line!(self, "SelectionMerge %{end} 0; BranchConditional {condition} %{then} %{second}");
                for (label, arm) in [&then, second].into_iter().zip(arms).filter(|(label, _)| **label != end) {
                    self.begin(label);
                    self.block(arm, &format!("Branch %{end}"));
                }
                self.begin(&end);
            }
            Statement::Loop(repeat) => self.repeat(repeat),
            Statement::Switch(selector, cases) => self.switch(selector, cases),
            Statement::Jump(Jump::Break) => line!(self, "Branch %{}", self.exits[0]),
            Statement::Jump(Jump::Continue) => line!(self, "Branch %{}", self.exits[1]),
            Statement::Jump(Jump::Return) => line!(self, "Return"),
            Statement::Jump(Jump::Kill) => line!(self, "Kill"),
            Statement::Call(function) => _ = self.define(format!("FunctionCall %void %f{function}")),
            // Acquire and release, on buffers and shared memory.
            Statement::Barrier if self.program.stage == Stage::Compute => line!(self, "ControlBarrier #2 #2 #328"),
            Statement::Barrier => line!(self, "ControlBarrier #2 #4 #0"),
            Statement::Emit(0) => line!(self, "EmitVertex"),
            Statement::Emit(stream) => line!(self, "EmitStreamVertex #{stream}"),
            Statement::EndStrip(0) => line!(self, "EndPrimitive"),
            Statement::EndStrip(stream) => line!(self, "EndStreamPrimitive #{stream}"),
        }
    }

    fn repeat(&mut self, Loop { test, tests_last, body, step }: &Loop) {
        let [head, top, inside, next, end] = self.names();
        let outer = std::mem::replace(&mut self.exits, [end.clone(), next.clone()]);
        line!(self, "Branch %{head}; {head}: LoopMerge %{end} %{next} 0; Branch %{top}");
        self.begin(&top);
        if !tests_last {
            line!(self, "BranchConditional {} %{inside} %{end}", self.value(test));
            self.begin(&inside);
        }
        self.block(body, &format!("Branch %{next}"));
        self.begin(&next);
        self.statement(step);
        match tests_last {
            true => line!(self, "BranchConditional {} %{head} %{end}", self.value(test)),
            false => line!(self, "Branch %{head}"),
        }
        self.begin(&end);
        self.exits = outer;
    }

    fn switch(&mut self, selector: &Expression, cases: &[(Option<u32>, Vec<Statement>)]) {
        let (selector, [end]) = (self.value(selector), self.names());
        let label = |index: usize| if index < cases.len() { format!("{end}_{index}") } else { end.clone() };
        let default = label(cases.iter().position(|case| case.0.is_none()).unwrap_or(cases.len()));
        let listed =
            cases.iter().enumerate().filter_map(|(index, case)| Some(format!(" {} %{}", case.0?, label(index))));
        line!(self, "SelectionMerge %{end} 0; Switch {selector} %{default}{}", listed.collect::<String>());
        let outer = std::mem::replace(&mut self.exits[0], end.clone());
        for (index, (_, body)) in cases.iter().enumerate() {
            self.begin(&label(index));
            self.block(body, &format!("Branch %{}", label(index + 1)));
        }
        self.exits[0] = outer;
        self.begin(&end);
    }

    fn pointer_type(&self, place: &Place) -> String {
        let memory = &self.program.memories[place.memory];
        format!("{}*{}", class(memory.space), memory.wide_cell().map_or(scalar(memory.kind), Cell::spirv))
    }

    /// A variable pointer is a select or a phi, by turns.
    fn pointer(&mut self, place: &Place) -> String {
        let Some((condition, other)) = place.alternative.as_deref() else { return self.access_chain(place) };
        let ty = self.pointer_type(place);
        let instruction = match self.names % 2 {
            0 => format!(
                "Select {ty} {} {} {}",
                self.value(condition),
                self.access_chain(other),
                self.access_chain(place)
            ),
            _ => self.choose(&ty, condition, [other, place], Self::access_chain),
        };
        self.define(instruction)
    }

    /// A branch whose arms each make a value, and the phi of those.
    fn choose<T>(
        &mut self,
        ty: &str,
        condition: &Expression,
        arms: [&T; 2],
        make: fn(&mut Self, &T) -> String,
    ) -> String {
        let (condition, [then, otherwise, end]) = (self.value(condition), self.names());
        line!(self, "SelectionMerge %{end} 0; BranchConditional {condition} %{then} %{otherwise}");
        let mut phi = format!("Phi {ty}");
        for (label, arm) in [then, otherwise].iter().zip(arms) {
            self.begin(label);
            let value = make(self, arm);
            phi += &format!(" {value} %{}", self.label);
            line!(self, "Branch %{end}");
        }
        self.begin(&end);
        phi
    }

    fn access_chain(&mut self, place: &Place) -> String {
        let memory = &self.program.memories[place.memory];
        let [row, element, component] = place.indices.each_ref().map(|index| self.value(index));
        let row = if self.program.has_rows(memory) { row.as_str() } else { "" };
        let component = if memory.width > 1 && memory.wide_cell().is_none() { component.as_str() } else { "" };
        let (index, low, high) = (place.memory, RAW_ADDRESS as u32, RAW_ADDRESS >> 32);
        let start = match memory.space {
            Space::Raw => format!("(ConvertUToPtr %p{index} (Constant %ulong {low} {high})) #0 {row}"),
            Space::Storage => format!("%m{index} #0 {row}"),
            Space::Shared if self.program.has(Need::SharedBlocks) => format!("%m{index} #0 {row}"),
            Space::Uniform | Space::Push => format!("%m{index} {row} #0"),
            _ => format!("%m{index} {row}"),
        };
        self.define(format!("AccessChain {} {start} {element} {component}", self.pointer_type(place)))
    }

    fn load(&mut self, place: &Place) -> String {
        let memory = &self.program.memories[place.memory];
        if let Some(cell) = memory.wide_cell() {
            let whole = format!("(Bitcast %uvec2 (Load {} {}))", cell.spirv(), self.pointer(place));
            return format!("VectorExtractDynamic %uint {whole} {}", self.value(&place.indices[2]));
        }
        if memory.space != Space::Texture {
            return format!("Load {} {}", scalar(memory.kind), self.pointer(place));
        }
        let mut operands = self.fetched(place);
        if let Some((condition, other)) = place.alternative.as_deref() {
            let (condition, others) = (self.value(condition), self.fetched(other));
            for ((own, other), ty) in operands.iter_mut().zip(others).zip([IMAGE, "%uint", "%uint", "%uint"]) {
                *own = format!("(Select {ty} {condition} {other} {own})");
            }
        }
        let [image, y, x, component] = operands;
        format!(
            "VectorExtractDynamic %uint (ImageFetch %uvec4 {image} (CompositeConstruct %uvec2 {x} {y}) LOD #0) {component}"
        )
    }

    /// The image of a place in a texture, and its indices.
    fn fetched(&mut self, place: &Place) -> [String; 4] {
        let [y, x, component] = place.indices.each_ref().map(|index| self.value(index));
        [format!("(Load {IMAGE} %m{})", place.memory), y, x, component]
    }

    fn value(&mut self, expression: &Expression) -> String {
        let instruction = match expression {
            Expression::Constant(Kind::Word, bits) => return format!("#{bits}"),
            Expression::Constant(Kind::Bool, bits) => return format!("#{}", *bits != 0),
            Expression::Constant(Kind::Float, bits) => return format!("#{:?}", f32::from_bits(*bits)),
            Expression::Lane => "Load %uint %lane".into(),
            Expression::Variable(index) => match self.stored_type(*index) {
                ty @ ("%half" | "%double") => format!("FConvert %float (Load {ty} %v{index})"),
                ty => format!("Load {ty} %v{index}"),
            },
            Expression::Load(place) => self.load(place),
            Expression::Apply(operator, operands) => {
                let (operands, [name]) =
                    (operands.iter().map(|operand| self.value(operand)).collect::<Vec<_>>(), self.names());
                let (instruction, function) = operator.spirv(&name, &operands);
                self.functions += &function;
                instruction
            }
            Expression::Choose(kind, parts) => {
                self.choose(scalar(*kind), &parts[0], [&parts[1], &parts[2]], Self::value)
            }
        };
        self.define(instruction)
    }
}
