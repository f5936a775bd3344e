//! How the system calls and unwinds: System V's way, or that of Windows.

use super::step::{Place, RCX, RDI, RDX, RSI};

const IS_WINDOWS: bool = cfg!(windows);

/// The registers of a call's first arguments.
pub const ARGUMENTS: [Place; 4] =
    if IS_WINDOWS { [RCX, RDX, Place::Fixed(8), Place::Fixed(9)] } else { [RDI, RSI, RDX, RCX] };
/// The general registers that a function keeps for its caller, and the vectors of which it keeps the low half.
pub const KEPT_SCALARS: &[u8] = if IS_WINDOWS { &[3, 5, 6, 7, 12, 13, 14, 15] } else { &[3, 5, 12, 13, 14, 15] };
pub const KEPT_VECTORS: std::ops::Range<u8> = if IS_WINDOWS { 6..16 } else { 0..0 };

/// What a caller leaves free on top of the stack for its callee.
const SHADOW_BYTES: i32 = if IS_WINDOWS { 32 } else { 0 };
/// The kept vectors follow, and then the number of subgroups that have not finished.
pub const UNFINISHED: i32 = vector_place(KEPT_VECTORS.end);
/// What a routine and a callee take of the stack after their pushes. Either leaves it aligned for a call.
pub const ROUTINE_STACK_BYTES: i32 = UNFINISHED + 8;
pub const CALLEE_STACK_BYTES: i32 = SHADOW_BYTES + 8;

/// Where on the stack a vector is kept.
pub const fn vector_place(number: u8) -> i32 {
    SHADOW_BYTES + 16 * (number - KEPT_VECTORS.start) as i32
}

/// What one instruction of a prologue does.
#[derive(Clone, Copy)]
pub enum Saving {
    Push(u8),
    Take(i32),
    Vector(u8),
}

/// Appends the `UNWIND_INFO` and the `RUNTIME_FUNCTION` of all the code from `start` on, and gives the place of the second.
/// `prologue` has the end of each instruction. With them Windows can walk the stack through the code.
pub fn append_unwinding(bytes: &mut Vec<u8>, start: usize, prologue: &[(usize, Saving)]) -> usize {
    const VERSION: u8 = 1;
    const PUSH_NONVOL: u8 = 0;
    const ALLOC_LARGE: u8 = 1;
    const SAVE_XMM128: u8 = 8;
    let mut slots: Vec<[u8; 2]> = Vec::new();
    for &(end, saving) in prologue.iter().rev() {
        let end = (end - start) as u8;
        match saving {
            Saving::Push(number) => slots.push([end, number << 4 | PUSH_NONVOL]),
            Saving::Take(size) => slots.extend([[end, ALLOC_LARGE], (size as u16 / 8).to_le_bytes()]),
            Saving::Vector(number) => {
                slots.extend([[end, number << 4 | SAVE_XMM128], (vector_place(number) as u16 / 16).to_le_bytes()]);
            }
        }
    }
    let end = bytes.len();
    let information = end.next_multiple_of(4);
    bytes.resize(information, 0);
    bytes.extend([VERSION, slots[0][0], slots.len() as u8, 0]);
    bytes.extend(slots.as_flattened());
    let function = bytes.len().next_multiple_of(4);
    bytes.resize(function, 0);
    bytes.extend([start, end, information].into_iter().flat_map(|offset| (offset as u32).to_le_bytes()));
    function
}
