//! The flags on which a branch is taken, which every target has.

/// What the last comparison has found.
#[derive(Clone, Copy, Debug)]
pub enum Test {
    Equal,
    /// Less, as signed numbers.
    Less,
    /// Less, as unsigned ones.
    Below,
    /// The difference is negative.
    Sign,
}

#[derive(Clone, Copy, Debug)]
pub struct Condition {
    pub test: Test,
    pub negated: bool,
}

impl Condition {
    pub const EQUAL: Self = Self { test: Test::Equal, negated: false };

    pub fn not(self) -> Self {
        Self { negated: !self.negated, ..self }
    }
}
