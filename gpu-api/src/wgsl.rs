//! WGSL, translated to SPIR-V by naga one entry point at a time.

use crate::constant::Key;
use crate::raw::Stage;
use crate::{Constant, Error, Result, ensure};
use naga::back::spv;
use naga::valid::{Capabilities, ModuleInfo, ShaderStages, SubgroupOperationSet, ValidationFlags, Validator};

#[derive(Debug)]
pub(crate) struct Wgsl {
    module: naga::Module,
    info: ModuleInfo,
    source: String,
}

impl Wgsl {
    pub fn parse(source: &str) -> Result<Self> {
        let module = naga::front::wgsl::parse_str(source);
        let module = module.map_err(|error| Error::Invalid(error.emit_to_string(source).trim_end().into()))?;
        // What the engine lacks is refused by name when the SPIR-V is read.
        let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
        validator.subgroup_stages(ShaderStages::all()).subgroup_operations(SubgroupOperationSet::all());
        let info = validator.validate(&module);
        let info = info.map_err(|error| Error::Invalid(error.emit_to_string(source).trim_end().into()))?;
        Ok(Self { module, info, source: source.into() })
    }

    /// The name of each `override`, and what it is set by.
    pub fn overrides(&self) -> Vec<(String, Key)> {
        let named = self.module.overrides.iter().filter_map(|(_, one)| Some((one.name.clone()?, one.id)));
        named.map(|(name, id)| (name.clone(), id.map_or(Key::Name(name), |id| Key::Id(id.into())))).collect()
    }

    pub fn to_spirv(
        &self,
        stage: Stage,
        entry: &str,
        constants: &[(Key, Constant)],
        with_lines: bool,
    ) -> Result<Vec<u32>> {
        let shader_stage = match stage {
            Stage::Vertex => naga::ShaderStage::Vertex,
            Stage::Fragment => naga::ShaderStage::Fragment,
            Stage::Compute => naga::ShaderStage::Compute,
            Stage::Task => naga::ShaderStage::Task,
            Stage::Mesh => naga::ShaderStage::Mesh,
            Stage::RayGeneration => naga::ShaderStage::RayGeneration,
            Stage::AnyHit => naga::ShaderStage::AnyHit,
            Stage::ClosestHit => naga::ShaderStage::ClosestHit,
            Stage::Miss => naga::ShaderStage::Miss,
            _ => return Err(Error::Invalid(format!("WGSL has no {stage} shaders; give this one as SPIR-V"))),
        };
        let exists = self.module.entry_points.iter().any(|point| point.stage == shader_stage && point.name == entry);
        ensure!(exists, "the module has no {stage:?} entry point called {entry:?}");
        let failed = |error: &dyn std::error::Error| Error::Invalid(format!("the entry point {entry:?}: {error}"));
        let text = |key: &Key| match key {
            Key::Id(id) => id.to_string(),
            Key::Name(name) => name.clone(),
        };
        let overrides = constants.iter().map(|(key, constant)| (text(key), constant.number)).collect();
        let point = Some((shader_stage, entry));
        let resolved = naga::back::pipeline_constants::process_overrides(&self.module, &self.info, point, &overrides);
        let (module, info) = resolved.map_err(|error| failed(&error))?;
        let options = spv::Options {
            lang_version: (1, if module.uses_mesh_shaders() || stage.is_of_rays() { 4 } else { 3 }),
            // The names are for error messages.
            flags: spv::Options::default().flags | spv::WriterFlags::DEBUG,
            // The engine checks every access, and can stop any loop.
            force_loop_bounding: false,
            // It also starts workgroup memory as zeros.
            zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
            debug_info: with_lines.then_some(spv::DebugInfo {
                source_code: &self.source,
                file_name: "wgsl",
                language: spv::SourceLanguage::WGSL,
            }),
            ..Default::default()
        };
        let pipeline = spv::PipelineOptions { shader_stage, entry_point: entry.into() };
        spv::write_vec(&module, &info, &options, Some(&pipeline)).map_err(|error| failed(&error))
    }
}
