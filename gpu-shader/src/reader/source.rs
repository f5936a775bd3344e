//! The strings of a module, and the line of source that each instruction came from.

use super::parse::{self, Instruction};
use gpu_core::Result;
use rustc_hash::FxHashMap;
use spirv::Op;

const DEBUG_INFO: &str = "NonSemantic.Shader.DebugInfo.100";
/// Instructions of that set.
const DEBUG_SOURCE: u32 = 35;
const DEBUG_LINE: u32 = 103;
const DEBUG_NO_LINE: u32 = 104;

#[derive(Default)]
pub(super) struct Source<'a> {
    /// The `OpString` behind each id that stands for a string or a file.
    strings: FxHashMap<u32, Instruction<'a>>,
    /// The word at which each run of instructions starts, with its file and its line.
    lines: Vec<(u32, Option<(u32, u32)>)>,
}

impl<'a> Source<'a> {
    pub fn new(words: &'a [u32]) -> Result<Self> {
        let mut source = Self::default();
        let mut constants = FxHashMap::default();
        let mut set = None;
        for inst in parse::cut(words) {
            let inst = inst?;
            match (inst.op, inst.operands) {
                (Op::String, &[id, ..]) => _ = source.strings.insert(id, inst),
                (Op::ExtInstImport, &[id, ..]) if inst.string(1).is_ok_and(|(name, _)| name == DEBUG_INFO) => {
                    set = Some(id)
                }
                (Op::Constant, &[_, id, word]) => _ = constants.insert(id, word),
                (Op::Line, &[file, line, ..]) => source.lines.push((inst.at, Some((file, line)))),
                (Op::NoLine | Op::FunctionEnd, _) => source.lines.push((inst.at, None)),
                (Op::ExtInst, &[_, id, used, ref rest @ ..]) if Some(used) == set => match *rest {
                    [DEBUG_SOURCE, name, ..] => {
                        _ = source.strings.get(&name).copied().map(|name| source.strings.insert(id, name))
                    }
                    [DEBUG_LINE, file, line, ..] => {
                        source.lines.push((inst.at, constants.get(&line).map(|&line| (file, line))))
                    }
                    [DEBUG_NO_LINE, ..] => source.lines.push((inst.at, None)),
                    _ => {}
                },
                _ => {}
            }
        }
        Ok(source)
    }

    pub fn string(&self, id: u32) -> Option<String> {
        Some(self.strings.get(&id)?.string(1).ok()?.0)
    }

    /// The file and the line of the instruction at word `at`.
    pub fn line(&self, at: u32) -> Option<(String, u32)> {
        let (file, line) = self.lines[..self.lines.partition_point(|&(start, _)| start < at)].last()?.1?;
        Some((self.string(file)?, line))
    }
}
