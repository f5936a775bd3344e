//! Records the commands on acceleration structures.

use crate::command::{Command, LargeCommand};
use crate::{CommandBuffer, QueryPool, StructureCommand, try_push};
use gpu_core::Result;
use gpu_ray::Structure;

impl CommandBuffer {
    /// Builds, updates or copies structures.
    pub fn structure_command(&mut self, command: StructureCommand) -> Result<()> {
        self.outside_pass("a command on acceleration structures")?;
        command.check()?;
        let index = try_push(&mut self.stream.structures, command)?;
        self.stream.push_large(LargeCommand::Structures(index))
    }

    /// Writes what `pool` asks of `structure` to one of its queries.
    pub fn measure_structure(&mut self, structure: Structure, pool: &QueryPool, index: u32) -> Result<()> {
        self.outside_pass("a query of an acceleration structure")?;
        let property = pool.range(index, 1).and(pool.property())?;
        self.stream.push_large(LargeCommand::Measure { structure, property, pool: pool.into(), index })?;
        self.stream.push(Command::EndQuery(pool.into(), index))
    }
}
