//! Matrix arithmetic. A vector counts as a matrix of one row or one column, so that all products are one.

use super::ids::Vector;
use super::types::Shape;
use super::{Opcode, Translator};
use crate::arena::Result;
use crate::ir::{Op, Type, Value};

/// A view of some scalars.
#[derive(Clone, Copy)]
struct Matrix {
    start: u32,
    rows: u32,
    columns: u32,
    row_step: u32,
    column_step: u32,
}

impl Matrix {
    fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows, row_step: self.column_step, column_step: self.row_step, ..self }
    }
}

/// The numbers below `size` other than `left_out`, in order.
fn others(size: u32, left_out: u32) -> [u32; 3] {
    [0, 1, 2].map(|index| (index + u32::from(index >= left_out)).min(size - 1))
}

impl Translator<'_, '_, '_> {
    /// A matrix, or a vector as a column.
    fn matrix(&self, index: u32) -> Result<Matrix> {
        let operand = self.operand(index)?;
        let info = &self.types[operand.ty];
        let (rows, columns) = match info.shape {
            Shape::Matrix => (self.types[info.element].length, info.length),
            Shape::Vector => (info.length, 1),
            _ => return Err(self.cx.invalid("an operand is not a matrix or a vector")),
        };
        for &scalar in self.scalars.slice(operand.range()) {
            self.checked(scalar, Type::Word)?;
        }
        Ok(Matrix { start: operand.start, rows, columns, row_step: 1, column_step: rows })
    }

    #[inline]
    fn element(&self, matrix: &Matrix, row: u32, column: u32) -> Value {
        self.scalars[matrix.start + row * matrix.row_step + column * matrix.column_step]
    }

    #[inline(never)]
    pub(super) fn matrix_instruction(&mut self, opcode: Opcode) -> Result {
        let (left, start) = (self.matrix(2)?, self.scalars.len());
        match opcode {
            Opcode::Transpose => {
                for row in 0..left.rows {
                    for column in 0..left.columns {
                        self.scalars.push(self.element(&left, row, column));
                    }
                }
            }
            Opcode::MatrixTimesScalar => {
                let scale = self.scalar(3)?;
                for index in left.start..left.start + left.rows * left.columns {
                    self.scalars.push(self.b.fmul(self.scalars[index], scale));
                }
            }
            Opcode::VectorTimesMatrix => self.push_product(&left.transposed(), &self.matrix(3)?)?,
            Opcode::OuterProduct => self.push_product(&left, &self.matrix(3)?.transposed())?,
            _ => self.push_product(&left, &self.matrix(3)?)?,
        }
        self.define_pushed(start)
    }

    fn push_product(&mut self, left: &Matrix, right: &Matrix) -> Result {
        self.require(left.columns == right.rows, "the sizes of a product's factors do not match")?;
        for column in 0..right.columns {
            let y = Vector::from_fn(right.rows, |index| self.element(right, index, column));
            for row in 0..left.rows {
                let x = Vector::from_fn(left.columns, |index| self.element(left, row, index));
                self.scalars.push(self.b.dot(&x, &y));
            }
        }
        Ok(())
    }

    /// `Determinant` and `MatrixInverse`, by cofactors. Value numbering finds the minors that they share.
    #[inline(never)]
    pub(super) fn determinant_or_inverse(&mut self, operand: u32, inverts: bool) -> Result {
        let (matrix, start) = (self.matrix(operand)?, self.scalars.len());
        let size = matrix.rows;
        self.require(size == matrix.columns, "a matrix is not square")?;
        let cofactors = Vector::from_fn(size, |row| self.cofactor(&matrix, row, 0));
        let determinant = self.b.dot(&Vector::from_fn(size, |row| self.element(&matrix, row, 0)), &cofactors);
        if !inverts {
            return self.define_scalars(&[determinant]);
        }
        let scale = self.b.unary(Op::Rcp, determinant);
        for column in 0..size {
            for row in 0..size {
                let cofactor = self.cofactor(&matrix, column, row);
                self.scalars.push(self.b.fmul(cofactor, scale));
            }
        }
        self.define_pushed(start)
    }

    #[inline(never)]
    fn cofactor(&mut self, matrix: &Matrix, row: u32, column: u32) -> Value {
        let (rows @ [r0, r1, _], [c0, c1, c2]) = (others(matrix.rows, row), others(matrix.rows, column));
        let minor = match matrix.rows {
            2 => self.element(matrix, r0, c0),
            3 => self.two_by_two(matrix, [r0, r1], [c0, c1]),
            _ => {
                // Expanding along the column whose partner is left out leaves minors of the first or last two columns.
                let (along, pair) = if column < 2 { (c0, [c1, c2]) } else { (c2, [c0, c1]) };
                let [r0, r1, r2] = rows;
                let minors = [[r1, r2], [r0, r2], [r0, r1]].map(|rows| self.two_by_two(matrix, rows, pair));
                let [x, y, z] = rows.map(|row| self.element(matrix, row, along));
                let y = self.b.fneg(y);
                self.b.dot(&[x, y, z], &minors)
            }
        };
        if (row + column) % 2 == 0 { minor } else { self.b.fneg(minor) }
    }

    #[inline(never)]
    fn two_by_two(&mut self, matrix: &Matrix, [r0, r1]: [u32; 2], [c0, c1]: [u32; 2]) -> Value {
        let [a, b, c, d] =
            [(r0, c0), (r0, c1), (r1, c0), (r1, c1)].map(|(row, column)| self.element(matrix, row, column));
        super::glsl::difference_of_products(self.b, [a, d], [b, c])
    }
}
