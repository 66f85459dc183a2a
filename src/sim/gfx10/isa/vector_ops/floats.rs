//! The vector opcodes that take or give floats.

use super::*;
use crate::sim::gfx10::isa::division;

/// How many sources, and the opcode for each type that has one.
type Members<'a> = (usize, &'a [(u32, Type)]);

impl Table {
    fn float(&mut self, opcode: u32, name: &str, ty: Type, sources: usize, f: Float) -> &mut VectorOp {
        self.add(opcode, name, ty, &vec![ty; sources], Action::Float(f))
    }

    fn rounded(&mut self, opcode: u32, name: &str, ty: Type, sources: usize, f: Rounded) -> &mut VectorOp {
        self.add(opcode, name, ty, &vec![ty; sources], Action::Rounded(f))
    }

    pub(super) fn floats(&mut self) {
        let rounded: [(&str, Members, Rounded); 5] = [
            ("add", (2, &[(VOP2 + 3, F32), (VOP2 + 50, F16), (356, F64), (VOP3P + 15, F16)]), |p, [a, b, ..]| {
                p.add(a, b)
            }),
            ("sub", (2, &[(VOP2 + 4, F32), (VOP2 + 51, F16)]), |p, [a, b, ..]| p.add(a, -b)),
            ("subrev", (2, &[(VOP2 + 5, F32), (VOP2 + 52, F16)]), |p, [a, b, ..]| p.add(b, -a)),
            ("mul", (2, &[(VOP2 + 8, F32), (VOP2 + 53, F16), (357, F64), (VOP3P + 16, F16)]), |p, [a, b, ..]| {
                p.multiply(a, b)
            }),
            ("div_fixup", (3, &[(351, F32), (863, F16), (352, F64)]), division::fix_up),
        ];
        for (stem, (sources, members), f) in rounded {
            self.family(stem, sources, Action::Rounded(f), members);
        }
        let mut family = |stem, sources, f, members: &[_]| self.family(stem, sources, Action::Float(f), members);
        family("min", 2, |a, b, _| min(a, b), &[(VOP2 + 15, F32), (VOP2 + 58, F16), (358, F64), (VOP3P + 17, F16)]);
        family("max", 2, |a, b, _| max(a, b), &[(VOP2 + 16, F32), (VOP2 + 57, F16), (359, F64), (VOP3P + 18, F16)]);
        family("min3", 3, |a, b, c| min(min(a, b), c), &[(337, F32), (849, F16)]);
        family("max3", 3, |a, b, c| max(max(a, b), c), &[(340, F32), (852, F16)]);
        family("med3", 3, median, &[(343, F32), (855, F16)]);
        family("trunc", 1, |a, _, _| a.trunc(), &[(VOP1 + 33, F32), (VOP1 + 93, F16), (VOP1 + 23, F64)]);
        family("ceil", 1, |a, _, _| a.ceil(), &[(VOP1 + 34, F32), (VOP1 + 92, F16), (VOP1 + 24, F64)]);
        family("rndne", 1, |a, _, _| a.round_ties_even(), &[(VOP1 + 35, F32), (VOP1 + 94, F16), (VOP1 + 25, F64)]);
        family("floor", 1, |a, _, _| a.floor(), &[(VOP1 + 36, F32), (VOP1 + 91, F16), (VOP1 + 26, F64)]);
        family("sin", 1, |a, _, _| sine(a), &[(VOP1 + 53, F32), (VOP1 + 96, F16)]);
        family("cos", 1, |a, _, _| cosine(a), &[(VOP1 + 54, F32), (VOP1 + 97, F16)]);
        family("frexp_mant", 1, |a, _, _| libm::frexp(a).0, &[(VOP1 + 64, F32), (VOP1 + 89, F16), (VOP1 + 61, F64)]);
        let members = [(VOP1 + 32, F32), (VOP1 + 95, F16), (VOP1 + 62, F64)];
        self.family("fract", 1, Action::Rounded(|p, [a, ..]| fraction(p, a)), &members);
        for (ty, integer, scale, split) in [(F32, I32, 866, 63), (F16, I16, VOP2 + 59, 90), (F64, I32, 360, 60)] {
            let action = Action::Rounded(|p, [a, exponent, ..]| p.scale(a, exponent as i32));
            self.add(scale, &format!("ldexp_{}", suffix(ty)), ty, &[ty, integer], action);
            let name = format!("frexp_exp_{}_{}", suffix(integer), suffix(ty));
            self.integer(VOP1 + split, &name, integer, &[ty], |a, _, _| libm::frexp(float(a)).1.into());
        }
        for (ty, scale, last_step) in [(F32, 365, 367), (F64, 366, 368)] {
            let name = format!("div_scale_{}", suffix(ty));
            self.add(scale, &name, ty, &[ty; 3], Action::ScaleForDivision).shaped(Shape::CarryOut);
            let (name, action) = (format!("div_fmas_{}", suffix(ty)), Action::Rounded(division::last_step));
            self.add(last_step, &name, ty, &[ty, ty, ty, Mask], action).shaped(Shape::ReadsVcc).keeping_denormals();
        }
        self.rounded(VOP2 + 7, "mul_legacy_f32", F32, 2, |p, [a, b, ..]| legacy_product(p, a, b));
        self.float(324, "cubeid_f32", F32, 3, |x, y, z| cube(x, y, z)[3]);
        self.float(325, "cubesc_f32", F32, 3, |x, y, z| cube(x, y, z)[0]);
        self.float(326, "cubetc_f32", F32, 3, |x, y, z| cube(x, y, z)[1]);
        self.float(327, "cubema_f32", F32, 3, |x, y, z| cube(x, y, z)[2]);
    }

    pub(super) fn transcendentals(&mut self) {
        let singles_and_halves: [(&str, u32, u32, Float); 5] = [
            ("exp", 37, 88, |a, _, _| a.exp2()),
            ("log", 39, 87, |a, _, _| a.log2()),
            ("rcp", 42, 84, |a, _, _| a.recip()),
            ("rsq", 46, 86, |a, _, _| a.sqrt().recip()),
            ("sqrt", 51, 85, |a, _, _| a.sqrt()),
        ];
        for (stem, single, half, f) in singles_and_halves {
            self.float(VOP1 + single, &format!("{stem}_f32"), F32, 1, f).flushing();
            self.float(VOP1 + half, &format!("{stem}_f16"), F16, 1, f);
        }
        self.float(VOP1 + 43, "rcp_iflag_f32", F32, 1, |a, _, _| a.recip()).flushing();
        self.float(VOP1 + 47, "rcp_f64", F64, 1, |a, _, _| estimate(a.recip()));
        self.float(VOP1 + 49, "rsq_f64", F64, 1, |a, _, _| estimate(a.sqrt().recip()));
        self.float(VOP1 + 52, "sqrt_f64", F64, 1, |a, _, _| estimate(a.sqrt()));
    }

    pub(super) fn multiply_adds(&mut self) {
        use Shape::{Accumulate, Literal, Mixed, Plain};
        let fused: Rounded = |p, [a, b, c, _]| p.fma(a, b, c);
        let shapes = [("d", "", Plain), ("c", "c", Accumulate), ("dmk", "mk", Literal(1)), ("dak", "ak", Literal(2))];
        let opcodes = [
            (321, 331, 843),
            (VOP2 + 31, VOP2 + 43, VOP2 + 54),
            (VOP2 + 32, VOP2 + 44, VOP2 + 55),
            (VOP2 + 33, VOP2 + 45, VOP2 + 56),
        ];
        for ((mad, fma, shape), (opcode, single, half)) in shapes.into_iter().zip(opcodes) {
            let unfused: Rounded = |p, [a, b, c, _]| p.add(F32.flush(p.multiply(a, b)), c);
            self.rounded(opcode, &format!("ma{mad}_f32"), F32, 3, unfused)
                .shaped(shape)
                .flushing()
                .only_on(Chip::Gfx1010);
            self.rounded(single, &format!("fma{fma}_f32"), F32, 3, fused).shaped(shape);
            self.rounded(half, &format!("fma{fma}_f16"), F16, 3, fused).shaped(shape);
        }
        for ((mad, fma, shape), opcode) in shapes.into_iter().zip([320, VOP2 + 6]) {
            let unfused: Rounded = |p, [a, b, c, _]| p.add(F32.flush(legacy_product(p, a, b)), c);
            let (mad, fma) = (format!("ma{mad}_legacy_f32"), format!("fma{fma}_legacy_f32"));
            self.rounded(opcode, &mad, F32, 3, unfused).shaped(shape).flushing().only_on(Chip::Gfx1010);
            self.rounded(opcode, &fma, F32, 3, legacy_fma).shaped(shape).only_on(Chip::Gfx1030);
        }
        self.rounded(332, "fma_f64", F64, 3, fused);
        self.rounded(VOP3P + 14, "fma_f16", F16, 3, fused);
        self.rounded(VOP2 + 60, "pk_fmac_f16", F16, 3, fused).shaped(Shape::AccumulatePacked);
        self.rounded(VOP3P + 32, "fma_mix_f32", F32, 3, fused).shaped(Mixed { upper: false });
        self.rounded(VOP3P + 33, "fma_mixlo_f16", F16, 3, fused).shaped(Mixed { upper: false });
        self.rounded(VOP3P + 34, "fma_mixhi_f16", F16, 3, fused).shaped(Mixed { upper: true });
    }

    pub(super) fn conversions(&mut self) {
        let mut convert = |opcode: u32, prefix: &str, to: Type, from: Type, f: Integer| {
            self.integer(VOP1 + opcode, &format!("cvt_{prefix}{}_{}", suffix(to), suffix(from)), to, &[from], f);
        };
        for (opcode, to, from) in
            [(5, F32, I32), (6, F32, U32), (80, F16, U16), (81, F16, I16), (4, F64, I32), (22, F64, U32)]
        {
            convert(opcode, "", to, from, |a, _, _| bits(a as f64));
        }
        convert(7, "", U32, F32, |a, _, _| (float(a) as u32).into());
        convert(8, "", I32, F32, |a, _, _| (float(a) as i32).into());
        convert(82, "", U16, F16, |a, _, _| (float(a) as u16).into());
        convert(83, "", I16, F16, |a, _, _| (float(a) as i16).into());
        convert(21, "", U32, F64, |a, _, _| (float(a) as u32).into());
        convert(3, "", I32, F64, |a, _, _| (float(a) as i32).into());
        for (opcode, to, from) in [(10, F16, F32), (11, F32, F16), (15, F32, F64), (16, F64, F32)] {
            convert(opcode, "", to, from, |a, _, _| a);
        }
        convert(12, "rpi_", I32, F32, |a, _, _| ((float(a) + 0.5).floor() as i32).into());
        convert(13, "flr_", I32, F32, |a, _, _| (float(a).floor() as i32).into());
        convert(99, "norm_", I16, F16, |a, _, _| snorm16(a));
        convert(100, "norm_", U16, F16, |a, _, _| unorm16(a));
        self.integer(VOP1 + 14, "cvt_off_f32_i4", F32, &[U32], |a, _, _| bits((a << 60 >> 60) as f64 / 16.0));
        self.integer(VOP1 + 17, "cvt_f32_ubyte0", F32, &[U32], |a, _, _| bits((a as u8).into()));
        self.integer(VOP1 + 18, "cvt_f32_ubyte1", F32, &[U32], |a, _, _| bits(((a >> 8) as u8).into()));
        self.integer(VOP1 + 19, "cvt_f32_ubyte2", F32, &[U32], |a, _, _| bits(((a >> 16) as u8).into()));
        self.integer(VOP1 + 20, "cvt_f32_ubyte3", F32, &[U32], |a, _, _| bits(((a >> 24) as u8).into()));
        let pairs: [(u32, &str, Type, Integer); 8] = [
            (VOP2 + 47, "cvt_pkrtz_f16_f32", F32, |a, b, _| {
                pack(half_toward_zero(float(a)).into(), half_toward_zero(float(b)).into())
            }),
            (785, "pack_b32_f16", F16, |a, b, _| pack(half(a), half(b))),
            (786, "cvt_pknorm_i16_f16", F16, |a, b, _| pack(snorm16(a), snorm16(b))),
            (787, "cvt_pknorm_u16_f16", F16, |a, b, _| pack(unorm16(a), unorm16(b))),
            (872, "cvt_pknorm_i16_f32", F32, |a, b, _| pack(snorm16(a), snorm16(b))),
            (873, "cvt_pknorm_u16_f32", F32, |a, b, _| pack(unorm16(a), unorm16(b))),
            (874, "cvt_pk_u16_u32", U32, |a, b, _| pack(U16.saturate(a), U16.saturate(b))),
            (875, "cvt_pk_i16_i32", I32, |a, b, _| pack(I16.saturate(a), I16.saturate(b))),
        ];
        for (opcode, name, ty, f) in pairs {
            self.integer(opcode, name, U32, &[ty, ty], f);
        }
        self.integer(350, "cvt_pk_u8_f32", U32, &[F32, U32, U32], |value, byte, old| {
            let low = 8 * (byte & 3);
            old & !(0xff << low) | i64::from(float(value).round_ties_even() as u8) << low
        });
    }
}
