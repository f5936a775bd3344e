//! Writes the bytes of one instruction, by a table that `build.rs` takes from iced-x86.
//!
//! The encoder of that crate is the plain twin.

use Field::*;
use Scheme::*;
use iced_x86::{Instruction, OpKind, Register};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Scheme {
    Legacy,
    Vex,
    Evex,
}

/// Where an operand is encoded, in the words of Intel's manual.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Field {
    Absent,
    Reg,
    Rm,
    Vvvv,
    Is4,
    InOpcode,
    Byte,
    Word,
}

#[derive(Clone, Copy)]
struct Opcode {
    scheme: Scheme,
    /// None, `0F`, `0F 38` or `0F 3A`.
    map: u8,
    /// None, `66`, `F3` or `F2`.
    prefix: u8,
    /// The bit `W`.
    is_wide: bool,
    /// The bits `L`.
    length: u8,
    /// One byte or two.
    bytes: u16,
    /// What `Reg` holds if no operand goes there.
    group: u8,
    /// The unit of a short displacement under EVEX.
    memory_bytes: u8,
    fields: [Field; 4],
}

static OPCODES: &[Option<Opcode>] = include!(concat!(env!("OUT_DIR"), "/opcodes.rs"));

/// The low bits of the registers that mean something else as a base.
const LIKE_RSP: u8 = 4;
const LIKE_RBP: u8 = 5;

/// The numbers of an instruction's registers.
#[derive(Default)]
struct Numbers {
    reg: u8,
    vvvv: u8,
    /// That of `Rm`, of the base of its memory, or of `InOpcode`.
    base: u8,
    index: u8,
    has_memory: bool,
}

/// The number of a register in its file. Of the byte registers the JIT uses only `al`.
fn number(register: Register) -> u8 {
    use Register::{AL, AX, EAX, K0, RAX, RIP, XMM0, YMM0, ZMM0};
    let first = [K0, ZMM0, YMM0, XMM0, RIP, RAX, EAX, AX, AL].into_iter().find(|&first| first <= register);
    first.map_or(0, |first| register as u8 - first as u8)
}

impl Numbers {
    fn of(instruction: &Instruction, opcode: &Opcode) -> Self {
        let mut numbers = Self { reg: opcode.group, ..Self::default() };
        for (operand, field) in (0..).zip(opcode.fields) {
            match field {
                Rm if instruction.op_kind(operand) == OpKind::Memory => {
                    numbers.has_memory = true;
                    numbers.base = number(instruction.memory_base());
                    numbers.index = number(instruction.memory_index());
                }
                Rm | InOpcode => numbers.base = number(instruction.op_register(operand)),
                Reg => numbers.reg = number(instruction.op_register(operand)),
                Vvvv => numbers.vvvv = number(instruction.op_register(operand)),
                Absent | Is4 | Byte | Word => {}
            }
        }
        numbers
    }
}

fn append_prefixes(out: &mut Vec<u8>, instruction: &Instruction, opcode: &Opcode, numbers: &Numbers) {
    let &Numbers { reg, vvvv, base, index, has_memory } = numbers;
    // The fifth bit of a register in `Rm` takes the place of the index.
    let x = if has_memory { index >> 3 } else { base >> 4 };
    let rxb = (reg >> 3 & 1) << 2 | x << 1 | base >> 3 & 1;
    let w = u8::from(opcode.is_wide);
    let vvvv_and_prefix = (!vvvv & 15) << 3 | opcode.prefix;
    match opcode.scheme {
        Legacy => {
            out.extend(instruction.has_lock_prefix().then_some(0xf0));
            out.extend([None, Some(0x66), Some(0xf3), Some(0xf2)][usize::from(opcode.prefix)]);
            out.extend((w | rxb != 0).then_some(0x40 | w << 3 | rxb));
            out.extend_from_slice([&[][..], &[0x0f], &[0x0f, 0x38], &[0x0f, 0x3a]][usize::from(opcode.map)]);
        }
        Vex if w == 0 && rxb & 3 == 0 && opcode.map == 1 => {
            out.extend([0xc5, (!rxb & 4) << 5 | vvvv_and_prefix | opcode.length << 2]);
        }
        Vex => out.extend([0xc4, !rxb << 5 | opcode.map, w << 7 | vvvv_and_prefix | opcode.length << 2]),
        Evex => out.extend([
            0x62,
            !rxb << 5 | !reg & 16 | opcode.map,
            w << 7 | vvvv_and_prefix | 4,
            opcode.length << 5 | (!vvvv & 16) >> 1 | number(instruction.op_mask()),
        ]),
    }
}

/// `later_bytes` of the instruction follow, and an address relative to `rip` counts from their end.
fn append_memory(out: &mut Vec<u8>, instruction: &Instruction, opcode: &Opcode, numbers: &Numbers, later_bytes: usize) {
    let reg = (numbers.reg & 7) << 3;
    let displacement = instruction.memory_displacement64() as i32;
    if instruction.memory_base() == Register::RIP {
        out.push(reg | LIKE_RBP);
        let end = out.len() + size_of::<i32>() + later_bytes;
        return out.extend((displacement - end as i32).to_le_bytes());
    }
    let base = numbers.base & 7;
    let unit = if opcode.scheme == Evex { i32::from(opcode.memory_bytes) } else { 1 };
    let short = i8::try_from(displacement / unit).ok().filter(|_| displacement % unit == 0);
    let mode = match short {
        Some(0) if base != LIKE_RBP => 0,
        Some(_) => 0x40,
        None => 0x80,
    };
    if instruction.memory_index() != Register::None {
        let scale = instruction.memory_index_scale().ilog2() as u8;
        out.extend([mode | reg | LIKE_RSP, scale << 6 | (numbers.index & 7) << 3 | base]);
    } else if base == LIKE_RSP {
        out.extend([mode | reg | LIKE_RSP, LIKE_RSP << 3 | base]);
    } else {
        out.push(mode | reg | base);
    }
    match short {
        None => out.extend(displacement.to_le_bytes()),
        Some(short) => out.extend((mode != 0).then_some(short.cast_unsigned())),
    }
}

/// Adds an instruction to code whose first byte has the address zero.
pub fn append(out: &mut Vec<u8>, instruction: &Instruction) {
    let opcode = OPCODES[instruction.code() as usize].as_ref().expect("the JIT uses only the usual kinds of operands");
    let numbers = Numbers::of(instruction, opcode);
    append_prefixes(out, instruction, opcode, &numbers);
    let [first, last] = opcode.bytes.to_be_bytes();
    out.extend((first != 0).then_some(first));
    out.push(if opcode.fields.contains(&InOpcode) { last | numbers.base & 7 } else { last });

    let last_operand = opcode.fields.iter().rposition(|&field| field != Absent).unwrap_or(0);
    let (immediate, immediate_bytes) = match (opcode.fields[last_operand], instruction.op_kind(last_operand as u32)) {
        (Is4, _) => (u32::from(number(instruction.op_register(last_operand as u32)) << 4), 1),
        (Byte, _) => (instruction.immediate8().into(), 1),
        (Word, OpKind::NearBranch64) => ((instruction.near_branch64() as u32).wrapping_sub(out.len() as u32 + 4), 4),
        (Word, _) => (instruction.immediate32(), 4),
        _ => (0, 0),
    };
    if numbers.has_memory {
        append_memory(out, instruction, opcode, &numbers, immediate_bytes);
    } else if opcode.fields.contains(&Rm) || opcode.fields.contains(&Reg) {
        out.push(0xc0 | (numbers.reg & 7) << 3 | numbers.base & 7);
    }
    out.extend_from_slice(&immediate.to_le_bytes()[..immediate_bytes]);
}

#[cfg(test)]
mod tests {
    use super::super::evex;
    use super::*;
    use iced_x86::Code;
    use rand::prelude::*;

    fn plain(instruction: &Instruction) -> Option<Vec<u8>> {
        let mut encoder = iced_x86::Encoder::new(u64::BITS);
        encoder.encode(instruction, 0).ok().map(|_| encoder.take_buffer())
    }

    fn random_instruction(rng: &mut SmallRng, code: Code, opcode: &Opcode) -> Instruction {
        let mut instruction = Instruction::default();
        instruction.set_code(code);
        for (operand, field) in (0..).zip(opcode.fields) {
            let files = [(Register::XMM0, 32), (Register::YMM0, 32), (Register::ZMM0, 32), (Register::K1, 1)];
            let files = files.into_iter().chain([(Register::EAX, 16), (Register::RAX, 16)]);
            let (first, count): (Register, u32) = files.choose(rng).unwrap();
            match field {
                Absent => {}
                Byte => {
                    instruction.set_op_kind(operand, OpKind::Immediate8);
                    instruction.set_immediate8(rng.random());
                }
                Word => {
                    instruction.set_op_kind(operand, OpKind::Immediate32);
                    instruction.set_immediate32(rng.random());
                }
                Rm if rng.random() => {
                    let displacement = rng.random_range(-200..200) << rng.random_range(0..8);
                    instruction.set_op_kind(operand, OpKind::Memory);
                    instruction.set_memory_base(Register::RAX + rng.random_range(0..16u32));
                    instruction.set_memory_index(*[Register::None, Register::RCX, Register::R13].choose(rng).unwrap());
                    instruction.set_memory_displacement64(displacement as u64);
                    instruction.set_memory_displ_size(u32::from(displacement != 0));
                }
                _ => instruction.set_op_register(operand, first + rng.random_range(0..count)),
            }
        }
        instruction
    }

    /// The tests of the JIT reach those of AVX-512 only on a CPU that has them.
    #[test]
    fn instructions_have_the_bytes_that_iced_gives() {
        use Code::*;
        let mut rng = SmallRng::seed_from_u64(1);
        let narrow = Code::values().filter_map(|code| Some([code, evex::on_any_register(code)?])).flatten();
        let scalar = [Mov_r32_imm32, Mov_rm64_r64, Lea_r64_m, Cmp_rm32_imm32, Shl_rm64_imm8, Cmovb_r64_rm64, Push_r64];
        let rare = [Mfence, Retnq, Call_rm64, Tzcnt_r32_rm32, VEX_Blsr_r32_rm32, VEX_Vblendvps_ymm_ymm_ymmm256_ymm];
        let wide = [EVEX_Vpbroadcastd_zmm_k1z_r32, EVEX_Vpmovdw_ymmm256_k1z_zmm, EVEX_Vpmovd2m_kr_zmm];
        let masked = [EVEX_Vblendmps_zmm_k1z_zmm_zmmm512b32, EVEX_Vpcmpud_kr_k1_zmm_zmmm512b32_imm8];
        let others = [EVEX_Vpternlogd_zmm_k1z_zmm_zmmm512b32_imm8, EVEX_Vinsertf32x8_zmm_k1z_zmm_ymmm256_imm8];
        for code in narrow.chain(scalar).chain(rare).chain(wide).chain(masked).chain(others) {
            let opcode = OPCODES[code as usize].unwrap();
            let tries = (0..20_000).map(|_| random_instruction(&mut rng, code, &opcode));
            let valid: Vec<_> = tries.filter(|instruction| plain(instruction).is_some()).take(12).collect();
            assert!(!valid.is_empty(), "code {}", code as u32);
            for instruction in valid {
                let mut bytes = Vec::new();
                append(&mut bytes, &instruction);
                assert_eq!(Some(bytes), plain(&instruction), "code {}", code as u32);
            }
        }
    }
}
