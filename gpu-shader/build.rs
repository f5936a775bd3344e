//! Sets `has_jit` for the systems that have a back end.
//!
//! It also asks iced-x86 how each instruction is encoded, and writes the table of `src/backend/x86/bytes.rs`. Its
//! own encoder makes such a table in each process, which takes a fifth of the time to a first frame.

use iced_x86::{Code, EncodingKind, MandatoryPrefix, OpCodeInfo, OpCodeOperandKind, OpCodeTableKind};

/// The `Field` that an operand goes to, if it is of a kind that the JIT has.
fn field(kind: OpCodeOperandKind) -> Option<&'static str> {
    let name = format!("{kind:?}");
    let (file, place) = name.rsplit_once('_').unwrap_or(("", &name));
    let is_known_file = ["r8", "r16", "r32", "r64", "xmm", "ymm", "zmm", "k"].contains(&file.trim_end_matches("_or"));
    Some(match (is_known_file, place) {
        _ if kind == OpCodeOperandKind::None => "Absent",
        _ if matches!(kind, OpCodeOperandKind::imm32 | OpCodeOperandKind::imm32sex64 | OpCodeOperandKind::br64_4) => {
            "Word"
        }
        _ if kind == OpCodeOperandKind::imm8 => "Byte",
        _ if kind == OpCodeOperandKind::mem => "Rm",
        (true, "mem" | "rm") => "Rm",
        (true, "reg") => "Reg",
        (true, "vvvv") => "Vvvv",
        (true, "is4") => "Is4",
        (true, "opcode") => "InOpcode",
        _ => return None,
    })
}

/// The text of an `Opcode`.
fn opcode(info: &OpCodeInfo) -> Option<String> {
    let scheme = match info.encoding() {
        _ if !info.is_instruction() || !info.mode64() || info.fwait() || info.address_size() != 0 => return None,
        _ if info.is_rm_group() || info.op_count() > 4 => return None,
        EncodingKind::Legacy => "Legacy",
        EncodingKind::VEX => "Vex",
        EncodingKind::EVEX => "Evex",
        _ => return None,
    };
    let maps = [OpCodeTableKind::Normal, OpCodeTableKind::T0F, OpCodeTableKind::T0F38, OpCodeTableKind::T0F3A];
    let map = maps.iter().position(|&map| map == info.table())?;
    let prefix = match (info.mandatory_prefix(), info.operand_size()) {
        (MandatoryPrefix::None | MandatoryPrefix::PNP, 16) => 1,
        (MandatoryPrefix::None | MandatoryPrefix::PNP, _) => 0,
        (_, 16) => return None,
        (MandatoryPrefix::P66, _) => 1,
        (MandatoryPrefix::PF3, _) => 2,
        _ => 3,
    };
    let is_wide = info.w() == 1 || (info.operand_size() == 64 && !info.default_op_size64());
    let fields: Option<Vec<_>> = (0..4).map(|operand| field(info.op_kind(operand))).collect();
    Some(format!(
        "Opcode {{ scheme: {scheme}, map: {map}, prefix: {prefix}, is_wide: {is_wide}, length: {}, bytes: {}, \
         group: {}, memory_bytes: {}, fields: [{}] }}",
        info.l(),
        info.op_code(),
        info.group_index().max(0),
        info.memory_size().size().clamp(1, 64),
        fields?.join(", "),
    ))
}

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(has_jit)");
    let target = |part: &str| std::env::var(format!("CARGO_CFG_TARGET_{part}")).unwrap_or_default();
    if target("ARCH") == "x86_64" || (target("ARCH") == "aarch64" && target("FAMILY") == "unix") {
        println!("cargo::rustc-cfg=has_jit");
    }
    let row = |code: Code| opcode(code.op_code()).map_or("None".into(), |opcode| format!("Some({opcode})"));
    let rows: Vec<String> = Code::values().map(row).collect();
    let folder = std::path::PathBuf::from(std::env::var_os("OUT_DIR").expect("Cargo names the folder"));
    std::fs::write(folder.join("opcodes.rs"), format!("&[{}]", rows.join(",\n")))
}
