//! Matrix arithmetic. A vector counts as a matrix of one row or one column, so that all products are one.
//!
//! Shaders write `projection * view * position`, which groups to the left and costs 80 multiplications. Unless it must
//! be exact, a vector is taken through the factors of such a product one by one, which costs 32. But a product that a
//! preamble can make is free, and leaves 16.

use super::ids::{Domain, Vector};
use super::types::Shape;
use super::{Opcode, Translator};
use crate::arena::{Fixed, Result};
use crate::ir::{Op, Traits, Type, Value};

/// How many of a block's latest products of two matrices are remembered.
const REMEMBERED_PRODUCTS: usize = 8;
/// How many factors may wait for a vector at once.
const MAX_FACTORS: usize = 6;
/// How many of the values behind a product are looked at, and how many of those may wait.
const MAX_TRACED: u32 = 128;
const MAX_TRACED_DEPTH: usize = 32;

/// A view of some scalars.
#[derive(Clone, Copy, Default)]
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

#[derive(Clone, Copy, Default)]
pub(super) struct Product {
    result: Matrix,
    left: Matrix,
    right: Matrix,
    /// The multiplications that are saved if the result goes unused. Each vector that avoids it uses some of them up.
    saving: u32,
}

/// The numbers below `size` other than `left_out`, in order.
fn others(size: u32, left_out: u32) -> [u32; 3] {
    [0, 1, 2].map(|index| (index + u32::from(index >= left_out)).min(size - 1))
}

impl Translator<'_, '_, '_> {
    /// A matrix, or a vector as a column.
    fn matrix(&self, index: u32, ty: Type) -> Result<Matrix> {
        let operand = self.operand(index)?;
        let info = &self.types[operand.ty];
        let (rows, columns) = match info.shape {
            Shape::Matrix => (self.types[info.element].length, info.length),
            Shape::Vector => (info.length, 1),
            _ => return Err(self.cx.invalid("an operand is not a matrix or a vector")),
        };
        for &scalar in self.scalars.slice(operand.range()) {
            self.checked(scalar, ty)?;
        }
        Ok(Matrix { start: operand.start, rows, columns, row_step: 1, column_step: rows })
    }

    #[inline]
    fn element(&self, matrix: &Matrix, row: u32, column: u32) -> Value {
        self.scalars[matrix.start + row * matrix.row_step + column * matrix.column_step]
    }

    #[inline(never)]
    pub(super) fn matrix_instruction(&mut self, opcode: Opcode) -> Result {
        let ty = self.operand_type(2, Domain::Floats)?;
        let (left, start) = (self.matrix(2, ty)?, self.scalars.len());
        match opcode {
            Opcode::Transpose => {
                for row in 0..left.rows {
                    for column in 0..left.columns {
                        self.scalars.push(self.element(&left, row, column));
                    }
                }
            }
            Opcode::MatrixTimesScalar => {
                let scale = self.scalar_of(3, ty)?;
                for index in left.start..left.start + left.rows * left.columns {
                    self.scalars.push(self.b.fmul(self.scalars[index], scale));
                }
            }
            Opcode::MatrixTimesVector => self.push_transformed(left, self.vector_of(3, ty)?)?,
            Opcode::VectorTimesMatrix => {
                self.push_transformed(self.matrix(3, ty)?.transposed(), self.vector_of(2, ty)?)?
            }
            Opcode::OuterProduct => self.push_product(&left, &self.matrix(3, ty)?.transposed())?,
            _ => self.push_product(&left, &self.matrix(3, ty)?)?,
        }
        self.define_computed(start)
    }

    #[inline(never)]
    fn push_transformed(&mut self, matrix: Matrix, mut vector: Vector) -> Result {
        self.require(matrix.columns == vector.width(), "the sizes of a product's factors do not match")?;
        let (mut waiting, mut count) = (Fixed([matrix; MAX_FACTORS]), 1u32);
        while let Some(last) = count.checked_sub(1) {
            self.cx.spend(1)?;
            let next = waiting[last];
            if let Some([left, right]) = if count < MAX_FACTORS as u32 { self.factors(&next) } else { None } {
                (waiting[last], waiting[count], count) = (left, right, count + 1);
                continue;
            }
            vector = Vector::from_fn(next.rows, |row| {
                let weights = Vector::from_fn(next.columns, |column| self.element(&next, row, column));
                self.b.dot(&weights, &vector)
            });
            count = last;
        }
        self.scalars.extend_from_slice(&vector);
        Ok(())
    }

    /// The factors of `matrix`, if it is the top left of a recent product or of its transpose, and worth avoiding.
    #[inline(never)]
    fn factors(&mut self, matrix: &Matrix) -> Option<[Matrix; 2]> {
        let (rows, columns) = (matrix.rows, matrix.columns);
        let is_corner_of = |whole: &Matrix| {
            let agrees = |row, column| self.element(matrix, row, column) == self.element(whole, row, column);
            rows <= whole.rows && columns <= whole.columns && (0..rows).all(|r| (0..columns).all(|c| agrees(r, c)))
        };
        let mut recent = self.products.keys().rev().take(if self.b.may_rearrange() { REMEMBERED_PRODUCTS } else { 0 });
        let (index, left, right) = recent.find_map(|index| match &self.products[index] {
            Product { result, left, right, .. } if is_corner_of(result) => Some((index, *left, *right)),
            Product { result, left, right, .. } => {
                is_corner_of(&result.transposed()).then(|| (index, right.transposed(), left.transposed()))
            }
        })?;
        let saving = &mut self.products[index].saving;
        *saving = saving.checked_sub(rows * columns)?;
        Some([Matrix { rows, ..left }, Matrix { columns, ..right }])
    }

    /// Whether the scalars from `start` on seem to come from uniforms alone, going by the first and the last.
    #[inline(never)]
    fn is_for_preamble(&self, start: u32) -> bool {
        let (program, ends) = (&self.b.program, [start, self.scalars.len().wrapping_sub(1)]);
        let mut waiting = heapless::Vec::<Value, MAX_TRACED_DEPTH>::new();
        ends.into_iter().for_each(|index| _ = waiting.push(self.scalars[index]));
        self.b.capabilities.preamble_words != 0
            && (0..MAX_TRACED)
                .map_while(|_| {
                    let at = waiting.pop()?;
                    let op = program[at].op;
                    let is_fixed = op.is(Traits::ALU) || matches!(op, Op::Const | Op::LoadUniform);
                    Some(is_fixed && program.uses(at).all(|operand| waiting.push(operand).is_ok()))
                })
                .all(|is_fixed| is_fixed)
    }

    #[inline(never)]
    fn push_product(&mut self, left: &Matrix, right: &Matrix) -> Result {
        self.require(left.columns == right.rows, "the sizes of a product's factors do not match")?;
        let (start, rows) = (self.scalars.len(), left.rows);
        for column in 0..right.columns {
            let y = Vector::from_fn(right.rows, |index| self.element(right, index, column));
            for row in 0..left.rows {
                let x = Vector::from_fn(left.columns, |index| self.element(left, row, index));
                self.scalars.push(self.b.dot(&x, &y));
            }
        }
        if self.b.may_rearrange() && !self.is_for_preamble(start) {
            let results = self.scalars.slice(start..self.scalars.len()).iter();
            let saving = results.filter(|&&value| self.b.program.constant(value).is_none()).count() as u32 * right.rows;
            let result = Matrix { start, rows, columns: right.columns, row_step: 1, column_step: rows };
            self.products.push(Product { result, left: *left, right: *right, saving });
        }
        Ok(())
    }

    /// `Determinant` and `MatrixInverse`, by cofactors. Value numbering finds the minors that they share.
    #[inline(never)]
    pub(super) fn determinant_or_inverse(&mut self, operand: u32, inverts: bool) -> Result {
        let ty = self.operand_type(operand, Domain::Floats)?;
        let mut matrix = self.matrix(operand, ty)?;
        if ty == Type::Half {
            matrix = self.widened(matrix);
        }
        let (size, start) = (matrix.rows, self.scalars.len());
        self.require(size == matrix.columns, "a matrix is not square")?;
        let cofactors = Vector::from_fn(size, |row| self.cofactor(&matrix, row, 0));
        let determinant = self.b.dot(&Vector::from_fn(size, |row| self.element(&matrix, row, 0)), &cofactors);
        if inverts {
            self.push_inverse(&matrix, determinant);
        } else {
            self.scalars.push(determinant);
        }
        self.convert_words(start..self.scalars.len(), self.result()?.0);
        self.define_computed(start)
    }

    /// A copy in words, since a determinant soon leaves the range of a half.
    fn widened(&mut self, matrix: Matrix) -> Matrix {
        let start = self.scalars.len();
        for index in matrix.start..matrix.start + matrix.rows * matrix.columns {
            self.scalars.push(self.b.resize_float(self.scalars[index], Type::Word));
        }
        Matrix { start, ..matrix }
    }

    fn push_inverse(&mut self, matrix: &Matrix, determinant: Value) {
        let scale = self.b.unary(Op::Rcp, determinant);
        for column in 0..matrix.columns {
            for row in 0..matrix.rows {
                let cofactor = self.cofactor(matrix, column, row);
                self.scalars.push(self.b.fmul(cofactor, scale));
            }
        }
    }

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
        if (row + column).is_multiple_of(2) { minor } else { self.b.fneg(minor) }
    }

    fn two_by_two(&mut self, matrix: &Matrix, [r0, r1]: [u32; 2], [c0, c1]: [u32; 2]) -> Value {
        let [a, b, c, d] =
            [(r0, c0), (r0, c1), (r1, c0), (r1, c1)].map(|(row, column)| self.element(matrix, row, column));
        super::glsl::difference_of_products(self.b, [a, d], [b, c])
    }
}
