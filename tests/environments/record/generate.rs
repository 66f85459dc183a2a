//! TGSI shaders made from a seed. Many operands are immediates, so that software floats fold what the host's FPU does.

const UNARY: [&str; 12] = ["RCP", "RSQ", "SQRT", "EX2", "LG2", "SIN", "COS", "FRC", "FLR", "ROUND", "F2I", "U2F"];
const BINARY: [&str; 12] = ["ADD", "MUL", "DIV", "POW", "MIN", "MAX", "DP3", "SLT", "UMUL", "UDIV", "XOR", "USHR"];
const TERNARY: [&str; 3] = ["MAD", "LRP", "CMP"];
const TEMPS: u32 = 4;

struct Dice(u32);

impl Dice {
    fn below(&mut self, end: u32) -> u32 {
        self.0 = self.0.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
        (self.0 >> 8) % end
    }

    fn one_of<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.below(choices.len() as u32) as usize]
    }

    fn source(&mut self) -> String {
        let (file, count) = [("TEMP", TEMPS), ("IMM", 2), ("IN", 2), ("CONST", 4)][self.below(6) as usize % 4];
        let swizzle = [(); 4].map(|()| self.one_of(&["x", "y", "z", "w"])).concat();
        format!("{file}[{}].{swizzle}", self.below(count))
    }

    fn arithmetic(&mut self) -> String {
        let operands = 1 + self.below(3) as usize;
        let opcode = self.one_of([&UNARY[..], &BINARY, &TERNARY][operands - 1]);
        let sources: Vec<_> = (0..operands).map(|_| self.source()).collect();
        format!("{opcode} TEMP[{}].{}, {}\n", self.below(TEMPS), self.one_of(&["x", "yz", "xyzw"]), sources.join(", "))
    }

    fn statement(&mut self, is_fragment: bool) -> String {
        let (first, second, source) = (self.arithmetic(), self.arithmetic(), self.source());
        match self.below(8) {
            0 => format!("IF {source}\n{first}ELSE\n{second}ENDIF\n"),
            1 => format!("BGNLOOP\n{first}IF IN[1].xxxx\nBRK\nENDIF\n{second}ENDLOOP\n"),
            2 => format!("ARL ADDR[0].x, {source}\nADD TEMP[0], TEMP[1], CONST[ADDR[0].x]\n"),
            3 if is_fragment => format!("TEX TEMP[{}], {source}, SAMP[0], 2D\n", self.below(TEMPS)),
            _ => first + &second,
        }
    }
}

pub fn shader(seed: u32) -> String {
    let mut dice = Dice(seed);
    let is_fragment = dice.below(2) == 0;
    let mut text = String::from(match is_fragment {
        true => {
            "FRAG\nDCL IN[0], GENERIC[0], PERSPECTIVE\nDCL IN[1], GENERIC[1], LINEAR\nDCL OUT[0], COLOR\nDCL SAMP[0]\n"
        }
        false => "VERT\nDCL IN[0..1]\nDCL OUT[0], POSITION\n",
    });
    text += &format!("DCL CONST[0..3]\nDCL TEMP[0..{}]\nDCL ADDR[0]\n", TEMPS - 1);
    for _ in 0..2 {
        let numbers = [(); 4].map(|()| format!("{}.{}", dice.below(40) as i32 - 10, dice.below(1000)));
        text += &format!("IMM FLT32 {{{}}}\n", numbers.join(", "));
    }
    for _ in 0..2 + dice.below(8) {
        text += &dice.statement(is_fragment);
    }
    text + "MAD TEMP[0], TEMP[0], TEMP[1], TEMP[2]\nADD OUT[0], TEMP[0], TEMP[3]\nEND\n"
}
