//! What an application attaches to objects, and the messages that it gets back.

use crate::compute::{COMPUTE, pipeline};
use crate::descriptors::{all_of, write};
use crate::gpu::*;
use ash::vk;
use std::ffi::c_void;
use std::sync::Mutex;

type Heard = Mutex<Vec<String>>;

unsafe extern "system" fn note(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    heard: *mut c_void,
) -> vk::Bool32 {
    unsafe {
        (*heard.cast::<Heard>()).lock().unwrap().push((*data).message_as_c_str().unwrap().to_string_lossy().into())
    };
    vk::FALSE
}

/// The messages of these severities that the process gives during `work`.
fn messages(gpu: &Gpu, severities: vk::DebugUtilsMessageSeverityFlagsEXT, work: impl FnOnce()) -> String {
    let (utils, heard) = (ash::ext::debug_utils::Instance::new(&gpu.entry, &gpu.instance), Heard::default());
    let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
        .message_severity(severities)
        .message_type(vk::DebugUtilsMessageTypeFlagsEXT::GENERAL)
        .pfn_user_callback(Some(note))
        .user_data((&raw const heard).cast_mut().cast());
    let messenger = unsafe { utils.create_debug_utils_messenger(&info, None) }.unwrap();
    work();
    unsafe { utils.destroy_debug_utils_messenger(messenger, None) };
    heard.into_inner().unwrap().join("\n")
}

#[test]
fn a_messenger_hears_the_cause_of_an_error() {
    use vk::DebugUtilsMessageSeverityFlagsEXT as Severity;
    let (gpu, info) = (Gpu::new(), vk::MemoryAllocateInfo::default().allocation_size(1).memory_type_index(77));
    let hears = |severity| {
        messages(&gpu, severity, || _ = unsafe { gpu.vk.allocate_memory(&info, None) }).contains("memory type 77")
    };
    assert_eq!([Severity::ERROR, Severity::INFO].map(hears), [true, false]);
}

#[test]
fn private_data_ends_with_its_object() {
    let gpu = Gpu::new();
    unsafe {
        let slot = make!(gpu, create_private_data_slot, destroy_private_data_slot, Default::default());
        for word in 1..9 {
            let fence = gpu.vk.create_fence(&Default::default(), None).unwrap();
            assert_eq!(gpu.vk.get_private_data(fence, slot), 0);
            gpu.vk.set_private_data(fence, slot, word).unwrap();
            assert_eq!(gpu.vk.get_private_data(fence, slot), word);
            gpu.vk.destroy_fence(fence, None);
        }
    }
}

/// The program that the next test runs in a process of its own, since the settings are read from the environment.
fn overrun_with_names() {
    let source = "#extension GL_EXT_debug_printf : require
        #extension GL_GOOGLE_cpp_style_line_directive : require
        #line 1 \"erode.comp\"
        layout(local_size_x = 4) in;
        layout(binding = 0) buffer Heights { float heights[]; };
        void main() {
            if (gl_GlobalInvocationID.x == 2) debugPrintfEXT(\"height %.1f of %d\\n\", heights[2], heights.length());
            heights[gl_GlobalInvocationID.x] += 1.0;
        }";
    let (gpu, kind) = (Gpu::new(), vk::DescriptorType::STORAGE_BUFFER);
    let ((layout, set), buffer) = (gpu.set(&[kind]), gpu.buffer(&[2.5f32.to_bits(); 6]));
    let (pipeline, utils) = (
        pipeline(&gpu, gpu.glsl("comp", source), layout).unwrap(),
        ash::ext::debug_utils::Device::new(&gpu.instance, &gpu.vk),
    );
    let name = vk::DebugUtilsObjectNameInfoEXT::default();
    let heard = messages(&gpu, !vk::DebugUtilsMessageSeverityFlagsEXT::empty(), || {
        gpu.run(|vk, commands| unsafe {
            utils.set_debug_utils_object_name(&name.object_handle(pipeline).object_name(c"erode")).unwrap();
            utils.set_debug_utils_object_name(&name.object_handle(buffer.vk).object_name(c"terrain")).unwrap();
            vk.update_descriptor_sets(&[write(0, kind, &[all_of(buffer.vk)]).dst_set(set)], &[]);
            vk.cmd_bind_pipeline(commands, COMPUTE, pipeline);
            vk.cmd_bind_descriptor_sets(commands, COMPUTE, layout, 0, &[set], &[]);
            utils.cmd_begin_debug_utils_label(
                commands,
                &vk::DebugUtilsLabelEXT::default().label_name(c"a \"rainy\"\nday"),
            );
            vk.cmd_dispatch(commands, 2, 1, 1);
            utils.cmd_end_debug_utils_label(commands);
        })
    });
    for part in
        ["height 2.5 of 6\n", "erode.comp:5: load", "invocation [6, 0, 0] (pipeline \"erode\", buffer \"terrain\")"]
    {
        assert!(heard.contains(part), "{heard:?} lacks {part:?}");
    }
}

#[test]
fn findings_prints_and_traces_carry_the_programs_names() {
    if std::env::var_os("TILEPIPE_CHECK_LOG").is_some() {
        return overrun_with_names();
    }
    let [log, trace] =
        ["log", "json"].map(|ending| format!("{}/names-{}.{ending}", env!("CARGO_TARGET_TMPDIR"), std::process::id()));
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    child.args(["--include-ignored", "--exact", "debug::findings_prints_and_traces_carry_the_programs_names"]);
    child.envs([("TILEPIPE_CHECK", "1"), ("TILEPIPE_CHECK_LOG", &log), ("TILEPIPE_TRACE", &trace)]);
    for _ in 0..2 {
        assert!(child.status().unwrap().success());
    }
    let [log, trace] = [log, trace].map(|path| (std::fs::read_to_string(&path).unwrap(), std::fs::remove_file(path)).0);
    assert_eq!(log.lines().count(), 4, "a load and a store in each run: {log}");
    let events: Vec<serde_json::Value> = serde_json::from_str(&trace).unwrap();
    let count = |name: &str| events.iter().filter(|event| event["name"] == name).count();
    let names = [
        "a \"rainy\"\nday",
        "compile compute shader \"main\" of pipeline \"erode\"",
        "dispatch of pipeline \"erode\", [2, 1, 1]",
        "pipeline \"erode\"",
    ];
    assert_eq!(names.map(count), [2; 4]);
}
