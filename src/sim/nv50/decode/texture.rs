//! Texture instructions.

use anyhow::Result;

use super::super::instruction::*;
use super::operands::DESTINATION;
use super::{Fields, bare};

const INTEGER: u32 = 24;
const CUBE: u32 = 27;

impl Fields {
    pub(super) fn short_texture(&self) -> Instruction {
        let op = if self.flag(INTEGER) { TextureOp::Fetch } else { TextureOp::Auto };
        bare(Op::Texture(Texture { live: self.flag(8), ..self.texture(op, self.small(DESTINATION, 6)) }))
    }

    pub(super) fn long_texture(&self) -> Result<Instruction> {
        use TextureOp::*;
        let op = match self.subopcode() {
            0 if self.flag(INTEGER) => Fetch,
            0 => Auto,
            1 => Bias,
            2 => Lod,
            3 => match self.field(48, 4) {
                0 => Size,
                1 if self.flag(CUBE) => Prepare,
                2 => QueryLod,
                _ => return self.unknown(),
            },
            _ if self.flag(INTEGER) => Gather,
            _ => Coverage,
        };
        if matches!(op, Prepare | QueryLod | Gather) {
            self.needs(Since::Gt215);
        }
        let cube = !matches!(op, Fetch | Size | Coverage) && self.flag(CUBE);
        let has_offsets = !cube && !matches!(op, Size | QueryLod);
        Ok(bare(Op::Texture(Texture {
            cube,
            live: self.flag(34),
            derivatives: self.flag(35),
            mask: self.small(25, 2) | self.small(46, 2) << 2,
            offsets: has_offsets.then(|| [56, 52, 48].map(|field| self.signed(field, 4))),
            ..self.texture(op, self.small(DESTINATION, 7))
        })))
    }

    /// The fields that both forms have.
    fn texture(&self, op: TextureOp, first: u8) -> Texture {
        Texture {
            op,
            cube: false,
            live: false,
            derivatives: false,
            first,
            arguments: if op == TextureOp::Size { 1 } else { self.small(22, 2) + 1 },
            mask: 0xf,
            texture: self.small(9, 8),
            sampler: self.small(17, 5),
            offsets: None,
        }
    }
}
