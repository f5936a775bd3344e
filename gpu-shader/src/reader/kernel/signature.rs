//! What each kernel of a module takes, and the execution modes that it declares.

use super::builtins::RangeValues;
use super::declarations;
use super::state::Kernel;
use crate::interface::Mode;
use crate::ir::LANES;
use crate::reader::parse::Instruction;
use crate::reader::state::Reader;
use crate::reader::types::{AddressType, Kind};
use gpu_core::Result;
use rustc_hash::FxHashMap;
use spirv::{ExecutionMode, Op, StorageClass};

/// Parameters of one kernel.
const MAX_PARAMETERS: usize = 256;
/// Bytes of all its arguments that are values.
const MAX_VALUE_BYTES: u32 = 16384;

/// What a kernel's parameter takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParameterKind {
    /// A `global` pointer: a buffer, or null.
    Global,
    /// A `constant` pointer: a buffer that nothing writes meanwhile, or null.
    Constant,
    /// A `local` pointer: an amount of memory for each work-group.
    Local,
    /// A scalar, a vector or a struct of this many bytes. A vector of three is as large as one of four.
    Value(u32),
}

impl ParameterKind {
    /// Whether it takes a buffer.
    pub fn is_buffer(self) -> bool {
        matches!(self, Self::Global | Self::Constant)
    }
}

/// A parameter of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    /// The name in the source, if the module has it.
    pub name: Option<String>,
    /// What it takes.
    pub kind: ParameterKind,
}

/// One kernel of a module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    /// The name of its entry point.
    pub name: String,
    /// Its parameters, in order.
    pub parameters: Vec<Parameter>,
    /// Every execution mode that it declares.
    pub modes: Vec<Mode>,
    pub(super) value_bytes: u32,
}

impl Signature {
    /// The numbers of this mode, if it is declared.
    pub fn mode(&self, mode: ExecutionMode) -> Option<&[u32]> {
        self.modes.iter().find(|declared| declared.mode == mode).map(|declared| &declared.operands[..])
    }

    /// Fails if a mode is one that a kernel cannot have, lacks its numbers, or asks for what we cannot give.
    pub fn check_modes(&self) -> Result<()> {
        use ExecutionMode::*;
        for Mode { mode, operands } in &self.modes {
            let count = match mode {
                ContractionOff | Initializer | Finalizer | NoGlobalOffsetINTEL => 0,
                VecTypeHint | SubgroupSize | SubgroupsPerWorkgroup | SubgroupsPerWorkgroupId => 1,
                DenormPreserve | DenormFlushToZero | SignedZeroInfNanPreserve | RoundingModeRTE | RoundingModeRTZ => 1,
                RoundingModeRTPINTEL
                | RoundingModeRTNINTEL
                | FloatingPointModeIEEEINTEL
                | FloatingPointModeALTINTEL => 1,
                SharedLocalMemorySizeINTEL | MaxWorkDimINTEL | NumSIMDWorkitemsINTEL | SchedulerTargetFmaxMhzINTEL => 1,
                FPFastMathDefault => 2,
                LocalSize | LocalSizeId | LocalSizeHint | LocalSizeHintId | MaxWorkgroupSizeINTEL => 3,
                _ => unsupported!("the execution mode {mode:?} in a kernel"),
            };
            ensure!(operands.len() == count, "{mode:?} has {} numbers, not {count}", operands.len());
            match mode {
                SubgroupSize if operands[0] != LANES as u32 => {
                    unsupported!("SubgroupSize {}: a subgroup has {LANES} work-items", operands[0])
                }
                SharedLocalMemorySizeINTEL if operands[0] > super::MAX_LOCAL_BYTES => {
                    unsupported!("{mode:?} {}: the limit is {} bytes", operands[0], super::MAX_LOCAL_BYTES)
                }
                Initializer | Finalizer => ensure!(self.parameters.is_empty(), "a kernel with {mode:?} has parameters"),
                _ => {}
            }
        }
        Ok(())
    }
}

impl Kernel<'_> {
    pub(super) fn signatures(&self, r: &mut Reader, words: &[u32]) -> Result<Vec<Signature>> {
        let module = r.module;
        let mut modes = FxHashMap::<u32, Vec<Mode>>::default();
        for &inst in &module.modes {
            modes.entry(inst.blame(inst.word(0))?).or_default().push(inst.blame(r.read_mode(inst))?);
        }
        let functions = module.code.split_inclusive(|inst| inst.op == Op::FunctionEnd);
        let functions: FxHashMap<u32, _> =
            functions.filter_map(|code| Some((*code[0].operands.get(1)?, code))).collect();
        let mut describe = |entry: Instruction| {
            let id = entry.word(1)?;
            let name = entry.string(2)?.0;
            let Some(code) = functions.get(&id) else { invalid!("%{id} is no function") };
            let declared = code[1..].iter().take_while(|inst| inst.op == Op::FunctionParameter);
            ensure!(declared.clone().count() <= MAX_PARAMETERS, "it passes the limit of {MAX_PARAMETERS} parameters");
            let parameters = declared.map(|&inst| self.parameter(r, inst)).collect::<Result<Vec<_>>>()?;
            let value_bytes = parameters.iter().fold(0u32, |sum, parameter| match parameter.kind {
                ParameterKind::Value(bytes) => sum.saturating_add(bytes),
                _ => sum,
            });
            ensure!(value_bytes <= MAX_VALUE_BYTES, "its arguments pass the limit of {MAX_VALUE_BYTES} bytes");
            let modes = modes.get(&id).cloned().unwrap_or_default();
            let names = parameters.iter().flat_map(|parameter| &parameter.name).map(String::len);
            r.charge(
                parameters.len()
                    + names.sum::<usize>()
                    + modes.iter().map(|mode| 1 + mode.operands.len()).sum::<usize>(),
            )?;
            Ok(Signature { name, parameters, modes, value_bytes: size_of::<RangeValues>() as u32 + value_bytes })
        };

        declarations::entry_points(words).map(|entry| entry.blame(describe(entry))).collect()
    }

    fn parameter(&self, r: &Reader, inst: Instruction) -> Result<Parameter> {
        let ty = r.result_type(inst)?;
        let kind = match r.types[ty].kind {
            Kind::Address(AddressType { class, pointee, .. }) => match class {
                StorageClass::CrossWorkgroup => ParameterKind::Global,
                StorageClass::UniformConstant => ParameterKind::Constant,
                StorageClass::Workgroup => ParameterKind::Local,
                StorageClass::Function => ParameterKind::Value(self.layouts.of(pointee).bytes),
                other => invalid!("a kernel cannot take a pointer of the storage class {other:?}"),
            },
            _ => ParameterKind::Value(self.layouts.of(ty).bytes),
        };
        Ok(Parameter { name: r.module.name(inst.word(1)?), kind })
    }
}
