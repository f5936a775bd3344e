//! Gives the builder a method for each lane-wise operation.

use super::alu::tables;
use super::{Binary, Builder, Fused, Op, Operand, Unary, Value};

macro_rules! methods {
    ($(#[$about:meta])* $kind:ident $args:tt { $($(#[$doc:meta])* $name:ident $method:ident => $eval:expr,)+ }) => {
        impl Builder { $(methods!(@one $(#[$doc])* $kind $name $method $args);)+ }
    };
    (@one $(#[$doc:meta])* $kind:ident $name:ident $method:ident ($($arg:ident),+)) => {
        $(#[$doc])*
        pub fn $method(&self, $($arg: impl Operand),+) -> Value {
            self.emit(Op::$kind($kind::$name), &[$($arg.value(self)),+])
        }
    };
}

tables!(methods);
